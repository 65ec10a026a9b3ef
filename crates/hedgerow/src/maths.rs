//! The only two functions that our libraries take from the C maths library. With these, no hook
//! has to load it.

#![expect(unsafe_code, reason = "they must have the names that the linker looks for")]

#[unsafe(no_mangle)]
extern "C" fn log(x: f64) -> f64 {
    libm::log(x)
}

#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
