fn main() -> std::process::ExitCode {
    probate::main()
}
