//! Prints what each library that was linked says of itself. None of it needs a GPU.

#![allow(unexpected_cfgs)]

use std::ffi::{c_char, c_void};

pub fn main() {
    #[cfg(cuda_has = "cudart")]
    {
        unsafe extern "system" {
            safe fn cudaRuntimeGetVersion(version: &mut i32) -> i32;
        }
        let mut code = 0;
        match cudaRuntimeGetVersion(&mut code) {
            0 => println!("cudart {}.{}", code / 1000, code % 1000 / 10),
            error => println!("cudart answers with error {error}"),
        }
    }
    #[cfg(cuda_has = "cublas")]
    {
        unsafe extern "system" {
            safe fn cublasGetProperty(kind: i32, value: &mut i32) -> i32;
            safe fn cublasCreate_v2(handle: &mut *mut c_void) -> i32;
        }
        let mut major = 0;
        cublasGetProperty(0, &mut major);
        println!("cublas {major}");
        // Makes a static link take in the whole closure.
        cublasCreate_v2(&mut std::ptr::null_mut());
    }
    #[cfg(cuda_has = "cudnn")]
    {
        unsafe extern "system" {
            safe fn cudnnGetVersion() -> usize;
        }
        let code = cudnnGetVersion();
        let unit = if code >= 90_000 { 10_000 } else { 1000 };
        println!("cudnn {}.{}.{}", code / unit, code % unit / 100, code % 100);
    }
    #[cfg(cuda_has = "nvrtc")]
    {
        unsafe extern "system" {
            safe fn nvrtcCreateProgram(program: &mut *mut c_void, source: *const c_char, name: usize, count: i32, headers: usize, names: usize) -> i32;
            safe fn nvrtcCompileProgram(program: *mut c_void, count: i32, options: usize) -> i32;
        }
        let mut program = std::ptr::null_mut();
        nvrtcCreateProgram(&mut program, c"__global__ void k(float *x) { *x = sinf(*x); }".as_ptr(), 0, 0, 0, 0);
        println!("nvrtc compiles with status {}", nvrtcCompileProgram(program, 0, 0));
    }
    #[cfg(kernel)]
    {
        unsafe extern "C" {
            safe fn kernel_release() -> i32;
        }
        let code = kernel_release();
        println!("kernel from {}.{}", code / 1000, code % 1000 / 10);
    }
    let _: (c_char, *const c_void);
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    maps.lines().filter(|line| line.contains("r-xp") && line.contains("/libcu")).for_each(|line| println!("{line}"));
}
