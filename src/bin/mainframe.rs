fn main() -> std::process::ExitCode {
    mainframe::cli::main()
}
