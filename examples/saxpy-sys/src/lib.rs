//! `y += a * x`, on the GPU where there is one.

/// What this build can use.
pub const BACKEND: &str = if cfg!(cuda_at_least = "12") {
    "CUDA 12 or later"
} else if cfg!(cuda_found) {
    "CUDA 11 or earlier"
} else {
    "no CUDA"
};

/// Returns whether the GPU did the work.
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) -> bool {
    assert_eq!(x.len(), y.len());
    #[cfg(cuda_found)]
    if let Ok(count) = x.len().try_into() {
        unsafe extern "C" {
            fn saxpy_on_gpu(a: f32, x: *const f32, y: *mut f32, count: i32) -> i32;
        }
        // SAFETY: both slices have `count` elements.
        if unsafe { saxpy_on_gpu(a, x.as_ptr(), y.as_mut_ptr(), count) } == 0 {
            return true;
        }
    }
    y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x);
    false
}
