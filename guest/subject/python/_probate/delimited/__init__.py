"""`_csv`, written anew, since RustPython's works on bytes and not on characters."""
