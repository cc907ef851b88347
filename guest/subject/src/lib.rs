//! The subject: RustPython, which imports a bundle and calls its functions. It decides nothing.
//!
//! | Module | Job |
//! | --- | --- |
//! | `abi` | the exports that the host calls |
//! | `allocator` | hands out small blocks quickly |
//! | `bytecode` | has the host compile a module |
//! | `interpreter` | starts Python and loads the driver in `../python`, once, at build time |
//! | `driver` | calls into that driver |
//! | `requests` | imports, calls and patches |
//! | `batch` | one call with many inputs, and the branches that each took |
//! | `arguments`, `describe` | values in, descriptions out |
//! | `compile` | source to bytecode |
//! | `table` | builds a long table from the recipe that `compile` made of it |
//! | `code` | bytecode to code objects, and which of them have run |
//! | `native` | what the driver needs to correct RustPython where it differs from CPython |

mod abi;
mod allocator;
mod arguments;
mod batch;
mod bytecode;
mod code;
mod compile;
mod describe;
mod driver;
mod interpreter;
mod native;
mod requests;
mod table;
