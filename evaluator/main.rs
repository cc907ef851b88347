fn main() -> std::process::ExitCode {
    probate_evaluator::main()
}
