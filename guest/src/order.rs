//! Sorting with one copy of the algorithm. The standard `sort` methods are compiled anew for every type
//! and closure, which at about 5 KB each came to a tenth of the component.

use std::cmp::Ordering;

/// Stable, like the `sort` methods that these stand for.
pub trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (place, other) in swaps(self.len(), &|a, b| compare(&self[a], &self[b])).into_iter().enumerate() {
            self.swap(place, other);
        }
    }
}

/// For each place in turn, the place to swap it with.
fn swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut from: Vec<usize> = (0..length).collect();
    from.sort_by(|&a, &b| compare(a, b));
    let mut to = vec![0; length];
    (0..length).for_each(|place| to[from[place]] = place);
    for place in 0..length {
        // What stood here moves to where this place's own value was.
        let (other, wanted_at) = (from[place], to[place]);
        (from[wanted_at], to[other]) = (other, wanted_at);
    }
    from
}

#[cfg(test)]
mod tests {
    use super::Order;

    #[test]
    fn it_is_a_stable_sort() {
        let mut chance = fastrand::Rng::with_seed(7);
        for length in 0..200 {
            let mut ours: Vec<(u8, usize)> = (0..length).map(|place| (chance.u8(..20), place)).collect();
            let mut standard = ours.clone();
            ours.order_by_key(|pair| pair.0);
            standard.sort_by_key(|pair| pair.0);
            assert_eq!(ours, standard);
        }
    }
}
