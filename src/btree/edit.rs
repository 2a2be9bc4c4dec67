//! Adding an entry to a leaf or taking one out, and telling the branches above.

use super::branch::{NodeId, Place};
use super::leaf::LEAF_CAPACITY;
use super::parts::CROWDED;
use super::reshape::FEW_ENTRIES;
use super::scale::Key;
use super::search::Vacancy;
use super::tree::Tree;
use crate::store::{Handle, Records};

/// A leaf's scale is fitted afresh when inserts have made this many visits to
/// records, so fitting never costs more than a fraction of what it could save.
const MAX_DOUBTS: u8 = u8::MAX;

impl Tree {
    #[inline(always)]
    pub(super) fn put_in(&mut self, records: &mut Records<Self>, node: Handle, vacancy: Vacancy) {
        let Vacancy {
            leaf: id,
            index,
            code,
            key,
        } = vacancy;
        self.recount::<1>(self.leaf(id).place);
        let leaf = &mut self.leaves[id as usize];
        self.floor = self.floor.min(key);
        let goes_last = id == self.last_leaf && index == leaf.len();
        if goes_last {
            self.ceiling = key;
        }
        if leaf.len() == LEAF_CAPACITY {
            return self.split_leaf(records, id, index, node, code);
        }
        let part = leaf.insert(index, node, code.unwrap_or_default(), &mut self.block_bytes);
        records.set_leaf(node, id, part);
        // Entries that go last soon split their leaf, which evens its parts anyway.
        let is_crowded = leaf.part(part).len() > CROWDED && !goes_last;
        let place = leaf.place;
        if code.is_none() || leaf.doubts == MAX_DOUBTS {
            self.refit(records, id);
        }
        if is_crowded {
            self.claim(records, id);
        }
        if index == 0 {
            self.set_first(place, node, key);
        }
    }

    /// Tells every branch above `place` of an entry gained or lost there.
    #[inline(always)]
    fn recount<const CHANGE: i32>(&mut self, mut place: Place) {
        while !place.is_root() {
            let parent = self.branch_mut(place.parent);
            parent.starts.recount::<CHANGE>(place.slot());
            place = parent.place;
        }
    }

    /// Takes an entry out of its leaf. [`mend`](Self::mend) must follow.
    #[inline(always)]
    pub(super) fn take_out(&mut self, id: NodeId, index: usize) {
        self.queue = (index == 0).then_some(id);
        self.recount::<-1>(self.leaf(id).place);
        self.leaves[id as usize].remove(index, &mut self.block_bytes);
    }

    /// Restores the invariants of a leaf that has lost the entry at `index`.
    #[inline(always)]
    pub(super) fn mend(&mut self, records: &mut Records<Self>, id: NodeId, index: usize) {
        let leaf = self.leaf(id);
        let (place, len) = (leaf.place, leaf.len());
        if place.is_root() {
            return;
        }
        if len == 0 {
            return self.drop_leaf(records, id);
        }
        if index == 0 && id != self.first_leaf {
            let first = leaf.handles()[0];
            self.set_first(place, first, records.score_key(first));
        }
        if len < FEW_ENTRIES {
            self.merge_if_possible(records, place);
        }
    }

    /// Tells the branches above `place` that `first` now comes first there.
    pub(super) fn set_first(&mut self, mut place: Place, first: Handle, score: Key) {
        while !place.is_root() {
            let (parent, slot) = (self.branch_mut(place.parent), place.slot());
            (parent.firsts[slot], parent.scores[slot]) = (first, score);
            if slot > 0 {
                parent.stem = None;
                break;
            }
            place = parent.place;
        }
    }
}
