fn main() -> Result<(), cuda_locate::Error> {
    // Cargo does not pass a dependency's rpath on. Without it the program starts under
    // `cargo run`, but not by itself.
    cuda_locate::rpath()
}
