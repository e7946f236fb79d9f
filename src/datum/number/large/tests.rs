//! Each way of splitting against `dashu` alone, with pieces of a few words.

use std::cell::Cell;
use std::rc::Rc;

use dashu_base::{BitTest, DivRem, Gcd, SquareRootRem, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use proptest::collection::vec;
use proptest::prelude::*;

use super::super::fraction::Fraction;
use super::*;
use crate::datum::{Number, Rounding};

thread_local! {
    static PIECE: Cell<usize> = const { Cell::new(PIECE_BITS) };
}

pub fn piece_bits() -> usize {
    PIECE.get()
}

fn use_small_pieces() {
    PIECE.set(512);
}

/// Runs of zeros and of ones reach the carries that random words never do.
fn natural(most_runs: usize) -> impl Strategy<Value = UBig> {
    let run = prop_oneof![
        3 => vec(any::<u64>(), 1..12),
        1 => (1..40_usize).prop_map(|length| vec![0; length]),
        1 => (1..40_usize).prop_map(|length| vec![u64::MAX; length]),
        1 => (0..64_u32).prop_map(|bit| vec![1_u64 << bit]),
    ];
    (vec(run, 0..most_runs), 0..64_usize)
        .prop_map(|(runs, shift)| UBig::from_words(&runs.concat()) >> shift)
}

fn integer(most_runs: usize) -> impl Strategy<Value = IBig> {
    (natural(most_runs), any::<bool>())
        .prop_map(|(size, negative)| IBig::from_parts(negative.into(), size))
}

fn ratio() -> impl Strategy<Value = RBig> {
    (integer(6), natural(6)).prop_map(|(top, bottom)| RBig::from_parts(top, bottom + 1_u8))
}

fn fraction(ratio: RBig) -> Fraction {
    let (numerator, denominator) = ratio.into_parts();
    Fraction::in_lowest_terms(numerator, denominator)
}

proptest! {
    #[test]
    fn products_agree(a in integer(60), b in integer(60)) {
        use_small_pieces();
        prop_assert_eq!(multiply(&a, &b), Ok(&a * &b));
        prop_assert_eq!(multiply(&a, &a), Ok(&a * &a));
    }

    #[test]
    fn quotients_agree(a in integer(40), b in integer(20), step in -1..=1) {
        use_small_pieces();
        prop_assume!(!b.is_zero());
        for dividend in [&a * &b + step, a] {
            prop_assert_eq!(divide(&dividend, &b), Ok((&dividend).div_rem(&b)));
        }
    }

    #[test]
    fn divisors_agree(a in integer(30), b in integer(30), common in natural(8)) {
        use_small_pieces();
        prop_assume!(!a.is_zero());
        let (a, b) = (a * (&common + 1_u8), b * (common + 1_u8));
        prop_assert_eq!(gcd(&a, &b), Ok((&a).gcd(&b)));
        prop_assert_eq!(gcd(&a, &a), Ok(a.unsigned_abs()));
    }

    #[test]
    fn powers_agree(base in integer(4), count in 0..40_usize) {
        use_small_pieces();
        prop_assert_eq!(power(&base, count), Ok(base.pow(count)));
    }

    #[test]
    fn square_roots_agree(number in natural(30)) {
        use_small_pieces();
        for number in [(&number + 1_u8).sqr() - 1_u8, number.sqr(), number] {
            prop_assert_eq!(square_root(&number), Ok(number.sqrt_rem()));
        }
    }

    #[test]
    fn roots_agree(base in natural(3), shift in 0..200_usize, degree in 3..24_usize) {
        use_small_pieces();
        let exact = ((base >> shift) + 3_u8).pow(degree);
        for number in [&exact - 1_u8, &exact * 3_u8, exact] {
            prop_assert_eq!(root(&number, degree), Ok(number.nth_root(degree)));
        }
    }

    #[test]
    fn digits_agree(number in integer(20), radix in prop_oneof![2..=36_u8, (1..=5_u8).prop_map(|bits| 1_u8 << bits)], zeros in 0..300_usize) {
        use_small_pieces();
        let number = number * IBig::from(radix).pow(zeros);
        let text = number.in_radix(radix).to_string();
        prop_assert_eq!(to_digits(&number, radix), Ok(text.clone()));
        let padded = "0".repeat(zeros) + text.trim_start_matches('-');
        prop_assert_eq!(from_digits(&padded, radix), Ok(number.unsigned_abs()));
    }

    #[test]
    fn fractions_agree(a in ratio(), b in ratio(), common in ratio()) {
        use_small_pieces();
        let (a, b) = (&a * &common, &b * &common);
        let (x, y) = (fraction(a.clone()), fraction(b.clone()));
        prop_assert_eq!(x.add(&y), Ok(fraction(&a + &b)));
        prop_assert_eq!(x.subtract(&y), Ok(fraction(&a - &b)));
        prop_assert_eq!(x.subtract(&x), Ok(fraction(RBig::ZERO)));
        prop_assert_eq!(x.multiply(&y), Ok(fraction(&a * &b)));
        if !b.is_zero() {
            prop_assert_eq!(x.divide(&y), Ok(fraction(&a / &b)));
        }
        prop_assert_eq!(x.compare(&y), Ok(a.cmp(&b)));
        prop_assert_eq!(x.round(Rounding::Floor), Ok(a.floor()));
        prop_assert_eq!(x.round(Rounding::Ceiling), Ok(a.ceil()));
        prop_assert_eq!(x.round(Rounding::Truncate), Ok(a.trunc()));
        prop_assert_eq!(x.to_f64().to_bits(), a.to_f64().value().to_bits());
    }
}

#[test]
fn a_fraction_just_beside_a_tie_between_floats_goes_the_right_way() {
    let scale = UBig::from(3_u8).pow(2000);
    let tie = IBig::from((1_u64 << 53) + 1) * &scale;
    let beside = |step: i32| Fraction::in_lowest_terms(&tie + step, scale.clone()).to_f64();
    assert_eq!([beside(-1), beside(1)], [2_f64.powi(53), 2_f64.powi(53) + 2.0]);
}

#[test]
fn pieces_of_the_real_size_agree() {
    let (a, b) = (IBig::from(7).pow(900_000), IBig::from(-3).pow(1_000_001));
    let product = &a * &b;
    assert!(b.bit_len() > PIECE_BITS && multiply(&a, &b) == Ok(product.clone()));
    assert!(divide(&(product - 5), &b) == Ok((a, IBig::from(-5))));
}

#[test]
fn an_interrupt_at_any_poll_is_reported_and_never_gives_a_wrong_result() {
    use_small_pieces();
    let power_of = |base, count| Number::Integer(base).expt(&Number::Integer(count)).unwrap();
    let (a, b) = (power_of(7, 1500), power_of(3, 1900));
    let (ratio, third) = (a.divide(&b).unwrap(), Number::parse("1/3", 10).unwrap().unwrap());
    let (square, complex) = (a.multiply(&a).unwrap(), Number::rectangular(&a, &b).unwrap());
    let operations: [&dyn Fn() -> Result; 9] = [
        &|| a.gcd(&b),
        &|| square.sqrt(),
        &|| a.expt(&third),
        &|| a.sin(),
        &|| complex.sqrt(),
        &|| ratio.add(&third)?.max(&ratio)?.round(Rounding::Nearest),
        &|| ratio.rationalize(&Number::ONE.divide(&b)?),
        &|| Ok(Number::parse(&ratio.to_text(10)?, 10)?.unwrap()),
        &|| a.expt(&Number::Integer(5)),
    ];
    for operation in operations {
        let polls = Rc::new(Cell::new(0));
        let stopping_at = |last: usize| {
            let polls = polls.clone();
            polls.set(0);
            interruption::watching(
                Rc::new(move || polls.replace(polls.get() + 1) == last),
                operation,
            )
        };
        assert_eq!(stopping_at(usize::MAX), operation());
        let total = polls.get();
        assert!(total > 0);
        for last in (0..total).step_by(total.div_ceil(100)) {
            assert_eq!(stopping_at(last), Err(NumberError::Interrupted));
        }
    }
}
