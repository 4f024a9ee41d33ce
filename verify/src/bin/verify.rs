//! The `verify` executable.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // The wheel's `mock` script runs `verify --as-mock`.
    if std::env::args_os().nth(1).is_some_and(|argument| argument == "--as-mock") {
        return keyless_mock::cli::main(std::iter::once("mock".into()).chain(std::env::args_os().skip(2)));
    }
    keyless_verify::verify_main()
}
