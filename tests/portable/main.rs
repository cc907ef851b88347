//! Evidence that travels, end to end: `verify`, `attest`, reports, many bundles and the Action.
//! What Probate writes is read back by programs that are not ours; `make test-portable` installs them.

#[path = "../common/mod.rs"]
mod common;

mod action;
mod attest;
mod batch;
mod comparisons;
mod damage;
mod formats;
mod help;
mod link;
mod logs;
mod receipts;
mod reports;
mod sign_offs;
mod stale;
mod world;
