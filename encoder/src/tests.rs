//! The packed model against plain arithmetic, on random weights.

use std::ops::Range;

use fastrand::Rng;

use crate::codec::{self, FLOAT_BYTES};
use crate::layout::{FIRST_NORM_AT, INNER_WIDTH, WIDTH, WORDS};
use crate::packing::{self, Piece};
use crate::quad::Quad;
use crate::{PACK_BYTES, Pack, Probe, Vector, Vocabulary, embed, matrix, numbers};

impl Pack for Vec<u8> {
    fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        self.get(range).map(<[u8]>::to_vec)
    }
}

const KNOWN: [&str; 10] = [
    "the", "cafe", "un", "##believ", "##able", "##b", ",", "_", "池", "unb",
];

/// Builds a vocabulary in which the known tokens are numbered from 1,000.
fn table() -> Vec<u8> {
    let mut lines: Vec<String> = (0..WORDS).map(|line| format!("[unused{line}]")).collect();
    lines.splice(1000..1000 + KNOWN.len(), KNOWN.map(String::from));
    packing::vocabulary(&lines.join("\n"))
}

fn random(rng: &mut Rng, count: usize, size: f32) -> Vec<f32> {
    (0..count).map(|_| (2.0 * rng.f32() - 1.0) * size).collect()
}

fn random_pack() -> Vec<u8> {
    let mut rng = Rng::with_seed(7);
    let mut pack = table();
    for piece in Piece::all() {
        let floats = random(&mut rng, piece.bytes() / 4, 0.3);
        let source: Vec<u8> = floats.into_iter().flat_map(f32::to_le_bytes).collect();
        assert_eq!(piece.pack(&source[1..]), None);
        pack.extend(piece.pack(&source).unwrap());
    }
    pack
}

#[test]
fn words_are_folded_and_split_into_their_longest_known_pieces() {
    let vocabulary = Vocabulary::read(&table()).unwrap();
    let split = |text: &str, most| vocabulary.tokens(text, most).numbers().to_vec();
    assert_eq!(split("", 128), [101, 102]);
    assert_eq!(
        split("THE\tCafé,the_池池", 128),
        [101, 1000, 1001, 1006, 1000, 1007, 1008, 1008, 102]
    );
    assert_eq!(
        split("unable unbb the\u{200b}\0", 128),
        [101, 1002, 1004, 1009, 1005, 1000, 102]
    );
    // A word with one unknown part is unknown as a whole, and so is a very long one.
    assert_eq!(split("unablex", 128), [101, 100, 102]);
    assert_eq!(
        split(&format!("un{}", "b".repeat(99)), 128),
        [101, 100, 102]
    );
    assert_eq!(split("the unable", 4), [101, 1000, 1002, 102]);
    assert_eq!(split(&"the ".repeat(999), 999).len(), 128);
}

#[test]
fn a_product_is_close_to_the_exact_one() {
    let mut rng = Rng::with_seed(7);
    for columns in [WIDTH, INNER_WIDTH] {
        let mut weights = random(&mut rng, 6 * columns, 0.2);
        let mut inputs = random(&mut rng, 8 * columns, 3.0);
        // These values make the largest sum that there can be.
        weights[..columns].fill(0.2);
        inputs[..columns].fill(3.0);
        let biases = random(&mut rng, 6, 1.0);
        let mut packed = Vec::new();
        matrix::pack(&mut packed, &weights, &biases);
        let mut outputs = Vec::new();
        matrix::multiply(&packed, columns, &inputs, &mut outputs);
        assert_eq!(outputs.len(), 8 * 6);
        for (input, outputs) in inputs.chunks(columns).zip(outputs.chunks(6)) {
            for ((row, bias), output) in weights.chunks(columns).zip(&biases).zip(outputs) {
                let exact = row.iter().zip(input).map(|(a, b)| a * b).sum::<f32>() + bias;
                assert!((exact - output).abs() < 0.25, "{exact} against {output}");
            }
        }
    }
}

#[test]
fn floats_exp_and_gelu_are_close_to_the_exact_ones() {
    for value in random(&mut Rng::with_seed(7), 1000, 50.0) {
        let mut bytes = Vec::new();
        codec::put_float(&mut bytes, value);
        assert_eq!(bytes.len(), FLOAT_BYTES);
        assert!((codec::floats(&bytes)[0] / value - 1.0).abs() < 2e-6);
        assert!((numbers::exp(Quad::splat(value)).lanes()[0] / value.exp() - 1.0).abs() < 2e-5);
    }
    let mut values = [-1e6, -2.0, -1.0, 0.0, 0.5, 1.0, 2.0, 1e3];
    numbers::gelu(&mut values);
    let exact = [0.0, -0.0455, -0.1587, 0.0, 0.3457, 0.8413, 1.9545, 1e3];
    for (value, exact) in values.into_iter().zip(exact) {
        assert!((value - exact).abs() < 5e-4, "{value} against {exact}");
    }
}

#[test]
fn a_cosine_survives_storage() {
    let mut rng = Rng::with_seed(7);
    let first: [f32; WIDTH] = random(&mut rng, WIDTH, 5.0).try_into().unwrap();
    for share in [-1.0, 0.0, 0.5, 100.0] {
        let mut second: [f32; WIDTH] = random(&mut rng, WIDTH, 5.0).try_into().unwrap();
        numbers::add(&mut second, &first, share);
        let lengths = numbers::dot(&first, &first) * numbers::dot(&second, &second);
        let exact = numbers::dot(&first, &second) / lengths.sqrt();
        let cosine = Probe::new(&Vector::new(&first)).cosine(&Vector::new(&second).0);
        assert!((cosine - exact).abs() < 0.003, "{cosine} against {exact}");
    }
}

#[test]
fn a_vector_depends_on_its_own_text_alone_and_a_damaged_pack_causes_no_panic() {
    let mut pack = random_pack();
    assert_eq!(pack.len(), PACK_BYTES);
    assert!(pack.is_ascii());
    let vocabulary = Vocabulary::read(&pack).unwrap();
    let texts = ["the cafe", "unable, the cafe", ""].map(|text| vocabulary.tokens(text, 128));
    let together = embed(&pack, &texts).unwrap();
    assert_ne!(together[0], together[1]);
    for (text, vector) in texts.iter().zip(&together) {
        assert!(vector.0.is_ascii());
        assert_eq!(
            embed(&pack, std::slice::from_ref(text)).unwrap()[0],
            *vector
        );
    }

    Rng::with_seed(7).fill(&mut pack[FIRST_NORM_AT..]);
    assert!(embed(&pack, &texts).is_some());
    pack.pop();
    assert_eq!(embed(&pack, &texts), None);
}
