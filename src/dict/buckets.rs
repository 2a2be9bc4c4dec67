//! One array of buckets: `ht_table[i]` in Redis.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::mem;

use crate::store::{Handle, NIL};

/// Buckets per page, which makes 32 KiB.
pub(super) const PAGE: usize = 4096;

/// The start of a chain, and a summary of the hashes in it.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub(super) struct Bucket {
    pub(super) head: Handle,
    /// Has the [`Bucket::bit`] of every hash in the chain, so that most misses
    /// read no node. A removal may leave a bit behind, which is harmless.
    pub(super) filter: u32,
}

impl Bucket {
    pub(super) const EMPTY: Self = Self {
        head: NIL,
        filter: 0,
    };

    /// Chosen by the top five bits, since a chain's hashes share the low ones.
    #[inline]
    pub(super) fn bit(hash: u32) -> u32 {
        1 << (hash >> 27)
    }

    #[inline]
    pub(super) fn admits(self, hash: u32) -> bool {
        self.filter & Self::bit(hash) != 0
    }

    /// Makes `node` the head, and returns the node that must follow it.
    #[inline]
    pub(super) fn push(&mut self, node: Handle, hash: u32) -> Handle {
        self.filter |= Self::bit(hash);
        mem::replace(&mut self.head, node)
    }
}

type Page = Box<[Bucket; PAGE]>;

/// No buckets, or a power of two of them.
#[derive(Clone)]
pub(super) enum Buckets {
    /// At most one page's worth.
    Flat(Vec<Bucket>),
    /// A page is allocated by its first write, and reads as empty until then.
    /// So starting a rehash clears no large array, and ending one frees none.
    Paged {
        pages: Box<[Option<Page>]>,
        allocated: u32,
        /// One less than the number of buckets.
        mask: u32,
    },
}

impl Buckets {
    pub(super) const NONE: Self = Self::Flat(Vec::new());

    pub(super) fn new(len: usize) -> Self {
        if len <= PAGE {
            return Self::Flat(vec![Bucket::EMPTY; len]);
        }
        Self::Paged {
            pages: vec![None; len / PAGE].into(),
            allocated: 0,
            mask: (len - 1) as u32,
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Flat(buckets) => buckets.len(),
            Self::Paged { mask, .. } => *mask as usize + 1,
        }
    }

    /// `hash & mask`.
    #[inline]
    pub(super) fn index_of(&self, hash: u32) -> usize {
        hash as usize & self.len().wrapping_sub(1)
    }

    /// Reads a bucket. One that has no memory yet is empty.
    #[inline]
    pub(super) fn get(&self, index: usize) -> &Bucket {
        match self {
            Self::Flat(buckets) => buckets.get(index).unwrap_or_else(no_bucket),
            Self::Paged { pages, .. } => match pages.get(index / PAGE) {
                Some(Some(page)) => &page[index % PAGE],
                _ => no_bucket(),
            },
        }
    }

    #[inline]
    pub(super) fn get_mut(&mut self, index: usize) -> &mut Bucket {
        match self {
            Self::Flat(buckets) => &mut buckets[index],
            Self::Paged {
                pages, allocated, ..
            } => {
                let page = pages[index / PAGE].get_or_insert_with(|| {
                    *allocated += 1;
                    empty_page()
                });
                &mut page[index % PAGE]
            }
        }
    }

    #[inline]
    pub(super) fn of(&self, hash: u32) -> &Bucket {
        self.get(self.index_of(hash))
    }

    #[inline]
    pub(super) fn of_mut(&mut self, hash: u32) -> &mut Bucket {
        self.get_mut(self.index_of(hash))
    }

    /// The buckets from `index` to the end of its page, or `None` if that has no
    /// memory yet.
    #[inline]
    pub(super) fn rest_of_page(&mut self, index: usize) -> Option<&mut [Bucket]> {
        match self {
            Self::Flat(buckets) => Some(&mut buckets[index..]),
            Self::Paged { pages, .. } => Some(&mut pages[index / PAGE].as_mut()?[index % PAGE..]),
        }
    }

    /// Frees a page, all of whose buckets are empty.
    pub(super) fn free_page(&mut self, page: usize) {
        if let Self::Paged {
            pages, allocated, ..
        } = self
            && pages[page].take().is_some()
        {
            *allocated -= 1;
        }
    }

    /// Whether dropping the array would free more than one page.
    pub(super) fn holds_many_pages(&self) -> bool {
        matches!(self, Self::Paged { allocated: 2.., .. })
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Flat(buckets) => buckets.capacity() * size_of::<Bucket>(),
            Self::Paged {
                pages, allocated, ..
            } => size_of_val(&**pages) + *allocated as usize * size_of::<[Bucket; PAGE]>(),
        }
    }
}

/// Cold, so that reading a bucket waits on no conditional move.
#[cold]
fn no_bucket<'a>() -> &'a Bucket {
    &Bucket::EMPTY
}

#[cold]
fn empty_page() -> Page {
    match vec![Bucket::EMPTY; PAGE].try_into() {
        Ok(page) => page,
        Err(_) => unreachable!("the vector is one page long"),
    }
}
