//! Evidence that travels, end to end: `verify`, `attest`, reports, many bundles and the Action.
//! What Probate writes is read back by programs that are not ours; `make test-portable` installs them.

mod action;
mod attest;
mod batch;
mod formats;
mod link;
mod receipts;
mod reports;
mod sign_offs;
mod world;
