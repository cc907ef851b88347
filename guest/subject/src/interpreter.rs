//! Starts Python and loads the driver. This runs at build time; the host starts from a snapshot of it.

use std::cell::OnceCell;

use rustpython_vm::{Interpreter, PyObjectRef, PyResult, Settings, VirtualMachine, import};

use crate::{batch, code, driver::Python, native, table};

thread_local! {
    static STARTED: OnceCell<(Interpreter, PyObjectRef)> = const { OnceCell::new() };
}

pub fn start(driver_modules: &str) {
    let mut settings = Settings::default();
    settings.isolated = true;
    settings.safe_path = true;
    settings.import_site = false;
    settings.user_site_directory = false;
    settings.write_bytecode = false;
    settings.install_signal_handlers = false;
    settings.buffered_stdio = false;
    settings.hash_seed = Some(0);
    settings.utf8_mode = 1;
    settings.argv = vec![String::new()];

    let builder = Interpreter::builder(settings);
    let native_modules = rustpython_stdlib::stdlib_module_defs(&builder.ctx);
    let interpreter = builder
        .add_native_modules(&native_modules)
        .add_frozen_modules(rustpython_pylib::FROZEN_STDLIB)
        .build();
    let driver = interpreter.enter_and_expect(|vm| load(driver_modules, vm), "the driver does not load");
    STARTED.with(|started| {
        started.get_or_init(|| (interpreter, driver));
    });
}

/// The package's own `__init__.py` imports the rest of it, from the sources that it is given here.
fn load(modules: &str, vm: &VirtualMachine) -> PyResult {
    let exports = import::import_source(vm, "_probate_native", "")?;
    code::export(&exports, vm)?;
    native::export(&exports, vm)?;
    batch::trace::export(vm)?;
    table::export(vm)?;
    let (sources, mut parts) = (vm.ctx.new_dict(), modules.split('\0'));
    while let (Some(path), Some(source)) = (parts.next(), parts.next()) {
        sources.set_item(path, vm.ctx.new_str(source).into(), vm)?;
    }
    exports.set_attr("sources", sources.clone(), vm)?;
    let package: String = sources.get_item("_probate/__init__.py", vm)?.try_into_value(vm)?;
    import::import_source(vm, "_probate", &package)?.get_attr("driver", vm)
}

pub fn enter<T>(work: impl FnOnce(Python) -> T) -> T {
    STARTED.with(|started| {
        let (interpreter, driver) = started.get().expect("the host starts from the snapshot");
        interpreter.enter(|vm| work(Python { vm, driver }))
    })
}
