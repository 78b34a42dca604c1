//! Four floats at a time: SIMD in WebAssembly, and the same arithmetic lane by lane elsewhere.
//!
//! It is spelt out because the component is linked for size, and then no loop is vectorised.

#[cfg(target_arch = "wasm32")]
use std::arch::wasm32::*;
use std::ops::{Add, Div, Mul, Sub};

/// A constant that, added to a small float, leaves the nearest integer in the sum's low bits.
pub const ROUNDER: f32 = 12_582_912.0;

#[cfg(target_arch = "wasm32")]
#[derive(Clone, Copy)]
pub struct Quad(v128);

#[cfg(not(target_arch = "wasm32"))]
#[derive(Clone, Copy)]
pub struct Quad([f32; 4]);

/// Defines an operation on two quads by its instruction, and by what that does to one lane.
macro_rules! lanewise {
    ($visibility:vis $name:ident, $instruction:ident, $lane:expr) => {
        #[inline(always)]
        $visibility fn $name(self, other: Self) -> Self {
            #[cfg(target_arch = "wasm32")]
            return Self($instruction(self.0, other.0));
            #[cfg(not(target_arch = "wasm32"))]
            return Self(std::array::from_fn(|lane| $lane(self.0[lane], other.0[lane])));
        }
    };
}

impl Add for Quad {
    type Output = Self;
    lanewise!(add, f32x4_add, f32::add);
}

impl Sub for Quad {
    type Output = Self;
    lanewise!(sub, f32x4_sub, f32::sub);
}

impl Mul for Quad {
    type Output = Self;
    lanewise!(mul, f32x4_mul, f32::mul);
}

impl Div for Quad {
    type Output = Self;
    lanewise!(div, f32x4_div, f32::div);
}

impl Quad {
    lanewise!(pub max, f32x4_pmax, |own: f32, other| if own < other { other } else { own });

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self::new([value; 4])
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.max(Self::splat(0.0) - self)
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        let [first, second, third, fourth] = self.lanes();
        (first + second) + (third + fourth)
    }
}

#[cfg(target_arch = "wasm32")]
impl Quad {
    #[inline(always)]
    pub fn new(lanes: [f32; 4]) -> Self {
        // SAFETY: both are 16 bytes, and any bits are valid in them.
        Self(unsafe { std::mem::transmute::<[f32; 4], v128>(lanes) })
    }

    #[inline(always)]
    pub fn lanes(self) -> [f32; 4] {
        // SAFETY: both are 16 bytes, and any bits are valid in them.
        unsafe { std::mem::transmute::<v128, [f32; 4]>(self.0) }
    }

    /// Raises 2 to the power of each lane, which must be an integer plus [`ROUNDER`].
    #[inline(always)]
    pub fn powers_of_two(self) -> Self {
        Self(i32x4_shl(i32x4_add(self.0, i32x4_splat(127)), 23))
    }

    /// Sums each row and subtracts `excess`, modulo 2³².
    #[inline(always)]
    pub fn of_totals(rows: [[i32; 4]; 4], excess: [i32; 4]) -> Self {
        // SAFETY: each is 16 bytes, and any bits are valid in them.
        let vector = |row| unsafe { std::mem::transmute::<[i32; 4], v128>(row) };
        let halves = |a, b| {
            let first = i32x4_shuffle::<0, 1, 4, 5>(vector(a), vector(b));
            i32x4_add(first, i32x4_shuffle::<2, 3, 6, 7>(vector(a), vector(b)))
        };
        let front = halves(rows[0], rows[1]);
        let back = halves(rows[2], rows[3]);
        let even = i32x4_shuffle::<0, 2, 4, 6>(front, back);
        let odd = i32x4_shuffle::<1, 3, 5, 7>(front, back);
        let totals = i32x4_sub(i32x4_add(even, odd), vector(excess));
        Self(f32x4_convert_i32x4(totals))
    }

    /// Rounds the lanes of `self` and `next` to the nearest integers, which must fit an `i16`.
    #[inline(always)]
    pub fn round_with(self, next: Self) -> [i16; 8] {
        let rounder = Self::splat(ROUNDER);
        let whole = |quad: Self| i32x4_sub((quad + rounder).0, rounder.0);
        let both = i16x8_narrow_i32x4(whole(self), whole(next));
        // SAFETY: both are 16 bytes, and any bits are valid in them.
        unsafe { std::mem::transmute::<v128, [i16; 8]>(both) }
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl Quad {
    pub fn new(lanes: [f32; 4]) -> Self {
        Self(lanes)
    }

    pub fn lanes(self) -> [f32; 4] {
        self.0
    }

    /// Raises 2 to the power of each lane, which must be an integer plus [`ROUNDER`].
    pub fn powers_of_two(self) -> Self {
        let power = |lane: f32| f32::from_bits(lane.to_bits().wrapping_add(127) << 23);
        Self(self.0.map(power))
    }

    /// Sums each row and subtracts `excess`, modulo 2³².
    pub fn of_totals(rows: [[i32; 4]; 4], excess: [i32; 4]) -> Self {
        let total = |lane: usize| rows[lane].into_iter().fold(0, i32::wrapping_add);
        Self(std::array::from_fn(|lane| {
            total(lane).wrapping_sub(excess[lane]) as f32
        }))
    }

    /// Rounds the lanes of `self` and `next` to the nearest integers, which must fit an `i16`.
    pub fn round_with(self, next: Self) -> [i16; 8] {
        let both = [self.0, next.0];
        std::array::from_fn(|lane| (both[lane / 4][lane % 4] + ROUNDER).to_bits() as i16)
    }
}
