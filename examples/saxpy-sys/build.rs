mod request;

fn main() -> Result<(), cuda_locate::Error> {
    if let Some(cuda) = request::request().probe_optional()? {
        cuda.kernels().file("src/saxpy.cu").compile("saxpy")?;
    }
    Ok(())
}
