fn main() {
    let mut y = [10.0, 20.0, 30.0];
    let processor = if saxpy_sys::saxpy(2.0, &[1.0, 2.0, 3.0], &mut y) { "GPU" } else { "CPU" };
    println!("{y:?} on the {processor}, built with {}", saxpy_sys::BACKEND);
}
