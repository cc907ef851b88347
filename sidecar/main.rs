fn main() -> std::process::ExitCode {
    probate_sidecar::main()
}
