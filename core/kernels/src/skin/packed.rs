//! Weights packed in blocks of 32 vertices: two halves of sixteen.
//!
//! Neighbouring vertices mostly share their joints, so a *dense* block lists each joint once, with a row
//! of weights for each half that it reaches. Where they share too few, a *sparse* block lists each
//! vertex's own joints.

#![expect(unsafe_code, reason = "bounds checks would be a third of the innermost loop")]

use std::slice::from_raw_parts;

use crate::simd::{BLOCK, FixedRow, ROW, Row};

/// A weight of 1 in a [`FixedRow`]. Every sum of such weights is exact in single precision.
const FIXED_WHOLE: i32 = 1 << 23;
/// A weight of 1, as the kernels load it. Dense weights are stored negated, because −1 fits and 1 does not.
pub const WHOLE: f32 = -(FIXED_WHOLE as f32) * FixedRow::GAIN;
/// The most joints that either half of a dense block can have. It sizes arrays on the stack.
pub(super) const MAX_DENSE_ROWS: usize = 24;

/// The influences on every vertex of a mesh, in the layout that the kernels read.
#[derive(Debug, Clone)]
pub struct PackedWeights {
    headers: Vec<Header>,
    /// One block after the other, so that a sweep reads a single stream. No joint exceeds `rest_joint`.
    words: Vec<u16>,
    /// An extra joint that never moves, for vertices without weight and for padding.
    rest_joint: u16,
    /// For each block, where its part of `host_order` ends.
    order_ends: Vec<u32>,
    /// See [`View::host_order`].
    host_order: Vec<[u8; BLOCK]>,
}

#[derive(Debug, Clone, Copy)]
struct Header {
    first_word: u32,
    /// The number of slots in each half of a sparse block; 0 marks a dense block.
    slots: u16,
    shared_rows: u8,
    own_rows: [u8; 2],
}

/// The `k`-th influence of each vertex in one half of a sparse block.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed(2))]
pub(super) struct Slot {
    /// Each joint as the offset of its row in a table, two to a word, because this layout is limited by loads.
    offsets: [u64; ROW / 2],
    pub weights: [f32; ROW],
}

/// A joint of a dense block, and its weights in one half or in both.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub(super) struct DenseRow<const HALVES: usize> {
    pub joint: Joint,
    pub weights: [FixedRow; HALVES],
}

/// The index of a joint. Only packed weights make one, so every [`Table`] of theirs has a row for it.
#[derive(Debug, Clone, Copy)]
#[repr(transparent)]
pub(super) struct Joint(u16);

#[derive(Clone, Copy)]
pub(super) enum Block<'a> {
    Dense(Dense<'a>),
    Sparse([&'a [Slot]; 2]),
}

#[derive(Clone, Copy)]
pub(super) struct Dense<'a> {
    pub shared: &'a [DenseRow<2>],
    pub own: [&'a [DenseRow<1>]; 2],
    /// One joint needs no row: it gets the weight that remains.
    pub last: Joint,
}

/// A joint and its normalised weight.
pub type Influence = (u16, f32);

/// The joint with the most weight: the first, if several have as much.
#[inline(always)]
pub(super) fn heaviest<J>(influences: impl Iterator<Item = (J, f32)>) -> Option<J> {
    influences
        .reduce(|best, influence| if influence.1 > best.1 { influence } else { best })
        .map(|influence| influence.0)
}

impl PackedWeights {
    /// Starts with no vertices.
    pub fn new(joint_count: u16) -> Self {
        let (headers, words, order_ends, host_order) = Default::default();
        Self { headers, words, rest_joint: joint_count, order_ends, host_order }
    }

    /// Adds the next block of vertices. Each has its normalised influences with no joint twice, or none to stay at
    /// rest. Returns `None` if the skin has outgrown the headers' 32-bit offsets.
    pub fn push(&mut self, vertices: &[Vec<Influence>; BLOCK]) -> Option<()> {
        let at_rest = [(self.rest_joint, 1.0)];
        let vertices = vertices
            .each_ref()
            .map(|influences| if influences.is_empty() { &at_rest[..] } else { influences });
        let slots = vertices.iter().map(|influences| influences.len()).max()?;
        let joints = [&vertices[..ROW], &vertices[ROW..]].map(|half| {
            let mut joints: Vec<u16> = half.iter().copied().flatten().map(|influence| influence.0).collect();
            joints.sort_unstable();
            joints.dedup();
            assert!(joints.last() <= Some(&self.rest_joint), "`Table::row` relies on this");
            joints
        });
        let mut header = Header {
            first_word: self.words.len().try_into().ok()?,
            slots: 0,
            shared_rows: 0,
            own_rows: [0; 2],
        };
        // At this number of rows the two layouts are about equally fast. It also keeps four influences within 48 bytes a vertex.
        let dense = joints[0].len() + joints[1].len() <= 10 + 4 * slots
            && joints.iter().all(|joints| joints.len() < MAX_DENSE_ROWS)
            && vertices.iter().copied().flatten().all(|influence| influence.1 >= 0.0);
        if dense {
            self.push_dense(&mut header, &vertices, &joints, slots);
        } else {
            header.slots = slots as u16;
            for half in vertices.as_chunks::<ROW>().0 {
                (0..slots)
                    .for_each(|slot| self.push_slot(half.map(|influences| influences.get(slot).copied())));
            }
        }
        self.headers.push(header);
        self.order_ends.push(self.host_order.len().try_into().ok()?);
        Some(())
    }

    fn push_dense(
        &mut self,
        header: &mut Header,
        vertices: &[&[Influence]; BLOCK],
        joints: &[Vec<u16>; 2],
        slots: usize,
    ) {
        let mut shared: Vec<_> =
            joints[0].iter().copied().filter(|joint| joints[1].contains(joint)).collect();
        let last = shared.pop().unwrap_or(joints[0][0]);
        let own = joints.each_ref().map(|joints| -> Vec<_> {
            joints.iter().copied().filter(|joint| *joint != last && !shared.contains(joint)).collect()
        });
        (header.shared_rows, header.own_rows) =
            (shared.len() as u8, own.each_ref().map(|own| own.len() as u8));

        let mut rows = [[[0; ROW]; MAX_DENSE_ROWS]; 2];
        let mut order = vec![[u8::MAX; BLOCK]; 1 + slots];
        for (lane, influences) in vertices.iter().enumerate() {
            let half = lane / ROW;
            let row_of =
                |joint: u16| shared.iter().chain(&own[half]).take_while(|&&other| other != joint).count();
            // Rounding the running sum, not each weight, makes the weights add up to exactly 1.
            let total: f64 = influences.iter().map(|influence| f64::from(influence.1)).sum();
            let (mut sum, mut given) = (0.0, 0);
            for (slot, &(joint, weight)) in influences.iter().enumerate() {
                sum += f64::from(weight);
                let due = (sum / total * f64::from(FIXED_WHOLE)).round() as i32;
                rows[half][row_of(joint)][lane % ROW] = std::mem::replace(&mut given, due) - due;
                order[1 + slot][lane] = row_of(joint) as u8;
            }
            order[0][lane] = heaviest(influences.iter().copied()).map_or(0, row_of) as u8;
        }
        self.host_order.extend(order);

        self.words.push(last);
        let mut push_row = |joint: u16, row: usize, halves: &[[[i32; ROW]; MAX_DENSE_ROWS]]| {
            self.words.push(joint);
            for half in halves {
                self.words.extend(bytemuck::cast::<_, [u16; 24]>(FixedRow::new(half[row])));
            }
        };
        shared.iter().zip(0..).for_each(|(&joint, row)| push_row(joint, row, &rows));
        for (half, own) in own.iter().enumerate() {
            own.iter().zip(shared.len()..).for_each(|(&joint, row)| push_row(joint, row, &rows[half..=half]));
        }
    }

    fn push_slot(&mut self, influences: [Option<Influence>; ROW]) {
        let influences = influences.map(|influence| influence.unwrap_or((self.rest_joint, 0.0)));
        let offset = |lane: usize| u64::from(influences[lane].0) * size_of::<Row>() as u64;
        let offsets = std::array::from_fn(|word| offset(2 * word) | offset(2 * word + 1) << 32);
        let slot = Slot { offsets, weights: influences.map(|influence| influence.1 * WHOLE) };
        self.words.extend(bytemuck::cast_slice(&[slot]));
    }

    /// Frees the room that growing left over.
    pub fn shrink_to_fit(&mut self) {
        self.headers.shrink_to_fit();
        self.words.shrink_to_fit();
        self.order_ends.shrink_to_fit();
        self.host_order.shrink_to_fit();
    }

    pub(super) fn view(&self) -> View<'_> {
        View { headers: &self.headers, words: &self.words, packed: self }
    }

    /// `rows` must have an entry for each joint, and one for the joint that never moves.
    pub(super) fn table<'a>(&self, rows: &'a [Row]) -> Table<'a> {
        assert!(usize::from(self.rest_joint) < rows.len(), "`Table::row` relies on this");
        Table(rows)
    }
}

/// [`PackedWeights`], in a form that stays in registers.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    headers: &'a [Header],
    words: &'a [u16],
    packed: &'a PackedWeights,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn block(self, block: usize) -> Block<'a> {
        let Header { first_word, slots, shared_rows, own_rows } = self.headers[block];
        // SAFETY: at `first_word`, `push` wrote either twice `slots` slots, or a joint and then the rows that
        // the header counts. All these types are plain data with the alignment of a word.
        unsafe {
            let start = self.words.as_ptr().add(first_word as usize);
            if slots > 0 {
                let both = from_raw_parts(start.cast(), 2 * usize::from(slots));
                return Block::Sparse(both.split_at(slots.into()).into());
            }
            let shared = start.add(1).cast::<DenseRow<2>>();
            let first = shared.add(shared_rows.into()).cast::<DenseRow<1>>();
            let second = first.add(own_rows[0].into());
            Block::Dense(Dense {
                shared: from_raw_parts(shared, shared_rows.into()),
                own: [from_raw_parts(first, own_rows[0].into()), from_raw_parts(second, own_rows[1].into())],
                last: Joint(*start),
            })
        }
    }

    /// For each vertex of a dense block: the row of its heaviest influence, and then those of all its
    /// influences in the host's order. Rows count through the shared ones, its half's own, and the last joint.
    pub fn host_order(self, block: usize) -> &'a [[u8; BLOCK]] {
        let PackedWeights { order_ends, host_order, .. } = self.packed;
        let start = block.checked_sub(1).map_or(0, |before| order_ends[before]);
        &host_order[start as usize..order_ends[block] as usize]
    }
}

impl<'a> Dense<'a> {
    /// The joints and weights of one half, but for the last joint.
    #[inline(always)]
    pub fn rows(self, half: usize) -> impl Iterator<Item = (Joint, &'a FixedRow)> {
        let shared = self.shared.iter().map(move |row| (row.joint, &row.weights[half]));
        shared.chain(self.own[half].iter().map(|row| (row.joint, &row.weights[0])))
    }
}

impl Slot {
    #[inline(always)]
    fn offset(&self, lane: usize) -> usize {
        (self.offsets[lane / 2] >> (32 * (lane % 2))) as u32 as usize
    }

    #[inline(always)]
    pub fn joint(&self, lane: usize) -> Joint {
        Joint((self.offset(lane) / size_of::<Row>()) as u16)
    }
}

/// A row for each joint. It must be used only with the weights whose [`PackedWeights::table`] made it.
#[derive(Clone, Copy)]
pub(super) struct Table<'a>(&'a [Row]);

impl<'a> Table<'a> {
    #[inline(always)]
    pub fn row(self, joint: Joint) -> &'a Row {
        // SAFETY: `push` admits no joint above `rest_joint`, and `table` has checked that there is a row for it.
        unsafe { self.0.get_unchecked(usize::from(joint.0)) }
    }

    /// The row of `slot.joint(lane)`.
    #[inline(always)]
    pub fn row_in(self, slot: &Slot, lane: usize) -> &'a Row {
        // SAFETY: `push_slot` stored the offset as a joint times the size of a row, and `table` has checked that
        // every joint has a row.
        unsafe { &*self.0.as_ptr().byte_add(slot.offset(lane)) }
    }
}
