fn main() -> std::process::ExitCode {
    blindrun::main()
}
