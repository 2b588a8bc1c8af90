//! The times of an animation's keys, with an index that finds any time's key in a step or two.

use myoform_kernels::pose::Moment;

#[derive(Debug, Clone)]
pub(super) struct Timeline {
    /// From 0 to the duration. Two that are equal make a jump.
    times: Vec<f64>,
    /// The duration is cut into as many equal slots as there are keys. For each, and one more: the keys in earlier slots.
    starts: Vec<u32>,
    slots_per_second: f64,
}

impl Timeline {
    pub fn new(times: Vec<f64>) -> Self {
        let slots_per_second = (times.len() - 1) as f64 / times[times.len() - 1];
        let mut line = Self { starts: Vec::new(), slots_per_second, times };
        let before = |slot: usize| line.times.partition_point(|&time| line.slot_of(time) < slot) as u32;
        line.starts = (0..=line.times.len()).map(before).collect();
        line
    }

    #[inline]
    fn slot_of(&self, time: f64) -> usize {
        // With no duration the product is NaN, which casts to 0.
        ((time * self.slots_per_second) as u32 as usize).min(self.times.len() - 1)
    }

    #[inline]
    pub fn duration(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    pub fn key_count(&self) -> usize {
        self.times.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.times[..]) + size_of_val(&self.starts[..])
    }

    /// `time` must be from 0 to the duration.
    #[inline]
    pub fn locate(&self, time: f64) -> Moment {
        let slot = self.slot_of(time);
        let (first, end) = (self.starts[slot] as usize, self.starts[slot + 1] as usize);
        let next = first + self.times[first..end].partition_point(|&key| key <= time);
        match self.times.get(next) {
            Some(end) => {
                let start = self.times[next - 1];
                Moment { keys: [next - 1, next], fraction: ((time - start) / (end - start)) as f32 }
            }
            None => Moment { keys: [next - 1; 2], fraction: 0.0 },
        }
    }
}
