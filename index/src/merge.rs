//! Rewriting segments from their postings, which is far quicker than indexing their text again.

use crate::format::{List, Posting, Row, Writer, decode};
use crate::reader::{Damaged, Part, sound};
use crate::segment::{Segment, each_term};

/// Makes the content of one segment that has `parts` of `segments`, in that order, and no trace of
/// any other item. Each part is given its place in the new one, but for the number of the segment.
pub fn merge(segments: &[Segment], parts: &mut [Part]) -> Result<Vec<u8>, Damaged> {
    let mut writer = Writer::default();
    // By segment and old number.
    let mut new_numbers: Vec<Vec<Option<u32>>> = vec![Vec::new(); segments.len()];
    for part in parts {
        let segment = &segments[part.segment as usize];
        let numbers = &mut new_numbers[part.segment as usize];
        sound(segment, copy_part(segment, part, numbers, &mut writer))?;
    }

    let mut inputs = Vec::new();
    for (segment, numbers) in segments.iter().zip(&new_numbers) {
        if !numbers.is_empty() {
            let read = |it: &crate::segment::Sections| segment.pages.read_long(it.blocks.clone());
            let blocks = sound(segment, segment.sections().and_then(read))?;
            inputs.push((segment, numbers, blocks));
        }
    }
    let mut lists = Vec::new();
    for (input, (segment, _, blocks)) in inputs.iter().enumerate() {
        let add = |term, list| {
            lists.push((term, list, input));
            Some(())
        };
        sound(segment, each_term(blocks, "", true, add))?;
    }
    lists.sort_by_key(|(term, ..)| *term);

    let mut postings = Vec::new();
    for of_term in lists.chunk_by(|one, next| one.0 == next.0) {
        for &(_, list, input) in of_term {
            let (segment, numbers, _) = inputs[input];
            let renumber = |posting: Posting| {
                if let Some(&Some(item)) = numbers.get(posting.item as usize) {
                    postings.push(Posting { item, ..posting });
                }
            };
            sound(segment, decode(list, renumber))?;
        }
        if !postings.is_empty() {
            postings.sort_by_key(|posting| posting.item);
            let mut list = List::default();
            postings.drain(..).for_each(|posting| list.push(posting));
            writer.add_term(of_term[0].0, &list);
        }
    }
    Ok(writer.finish())
}

fn copy_part(
    segment: &Segment,
    part: &mut Part,
    new_numbers: &mut Vec<Option<u32>>,
    writer: &mut Writer,
) -> Option<()> {
    new_numbers.resize(segment.holds()?.0 as usize, None);
    let first = writer.items();
    for item in part.items.clone() {
        *new_numbers.get_mut(item as usize)? = Some(writer.items());
        writer.add_row(Row {
            time: segment.time(item)?,
            ..segment.row(item)?
        });
    }
    part.items = first..writer.items();
    let start = writer.stored.len() as u32;
    let stored = segment.stored(part.stored.clone())?;
    writer.stored.extend_from_slice(&stored);
    part.stored = start..writer.stored.len() as u32;
    Some(())
}
