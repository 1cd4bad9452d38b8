//! The `roadseg` program.

fn main() -> std::process::ExitCode {
    roadseg::cli::main()
}
