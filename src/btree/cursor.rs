//! Walking along the leaves.
//!
//! A skiplist learns where the next record is only when this one has arrived.
//! A leaf lists them all, so a walk asks for a batch and waits once.

use super::branch::NodeId;
use super::tree::Tree;
use crate::order::{Cursor, Direction};
use crate::store::Handle;

/// The gap before `index` in `leaf`.
#[inline(always)]
pub(super) fn cursor(leaf: NodeId, index: usize) -> Cursor {
    Cursor::from(leaf) << NodeId::BITS | index as Cursor
}

#[inline(always)]
fn leaf_and_index(cursor: Cursor) -> (NodeId, usize) {
    ((cursor >> NodeId::BITS) as NodeId, cursor as u32 as usize)
}

impl Tree {
    /// Moves `cursor` over at least one record, which must exist, and at most
    /// `most`. Returns them in order.
    #[inline(always)]
    pub(super) fn pass(&self, cursor: &mut Cursor, most: usize, direction: Direction) -> &[Handle] {
        loop {
            let (leaf, index) = leaf_and_index(*cursor);
            let (before, after) = self.leaf(leaf).handles().split_at(index);
            let (rest, step) = match direction {
                Direction::Forward => (after, 1),
                Direction::Backward => (before, -1),
            };
            if !rest.is_empty() {
                let passed = &rest[direction.nearest(0..rest.len(), most)];
                *cursor = cursor.wrapping_add_signed(step * passed.len() as i64);
                return passed;
            }
            *cursor = self.cross(*cursor, direction);
        }
    }

    /// The near end of the neighbouring leaf. Nearly always the two share a
    /// parent, so leaves need no links of their own.
    #[cold]
    fn cross(&self, from: Cursor, direction: Direction) -> Cursor {
        let is_forward = direction == Direction::Forward;
        let mut place = self.leaf(leaf_and_index(from).0).place;
        loop {
            let parent = self.branch(place.parent);
            let step = if is_forward { 1 } else { -1 };
            let slot = place.slot().wrapping_add_signed(step);
            if slot < parent.len() {
                let leaf = (1..parent.level).fold(parent.nodes[slot], |node, _| {
                    let branch = self.branch(node);
                    branch.nodes[if is_forward { 0 } else { branch.len() - 1 }]
                });
                return cursor(leaf, if is_forward { 0 } else { self.leaf(leaf).len() });
            }
            place = parent.place;
        }
    }
}
