//! A spatial hash, for finding all the points within one fixed radius. It is built in linear time.

use myoform_core::math::Vec3;

/// Numbered points in cubes that are twice the radius wide, so that a ball touches eight.
pub struct Grid {
    radius: f64,
    /// For each bucket, where its entries start.
    starts: Vec<u32>,
    entries: Vec<(u32, Vec3)>,
}

impl Grid {
    pub fn new(points: &[(u32, Vec3)], radius: f64) -> Self {
        let starts = vec![0; points.len().next_power_of_two() + 1];
        let mut grid = Self { radius, starts, entries: points.to_vec() };
        let buckets: Vec<_> = points.iter().map(|(_, point)| grid.bucket(grid.cell(point, 0.0))).collect();
        buckets.iter().for_each(|&bucket| grid.starts[bucket] += 1);
        (1..grid.starts.len()).for_each(|bucket| grid.starts[bucket] += grid.starts[bucket - 1]);
        for (&bucket, &entry) in buckets.iter().zip(points) {
            grid.starts[bucket] -= 1;
            grid.entries[grid.starts[bucket] as usize] = entry;
        }
        grid
    }

    fn cell(&self, point: &Vec3, shift: f64) -> [i64; 3] {
        // The offset makes truncation round down, which is far cheaper than `floor` without SSE4.
        const OFFSET: f64 = (1_u64 << 40) as f64;
        let density = 0.5 / self.radius;
        [point.x, point.y, point.z].map(|x| (x * density + shift + OFFSET) as i64)
    }

    fn bucket(&self, [x, y, z]: [i64; 3]) -> usize {
        // The primes of Teschner and others, "Optimized spatial hashing", 2003.
        let hash = x.wrapping_mul(73_856_093) ^ y.wrapping_mul(19_349_663) ^ z.wrapping_mul(83_492_791);
        hash as usize & (self.starts.len() - 2)
    }

    pub fn bucket_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn entries(&self, bucket: usize) -> &[(u32, Vec3)] {
        &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }

    /// The buckets that hold every point within the radius. One may be listed twice.
    pub fn buckets_near(&self, centre: &Vec3) -> [usize; 8] {
        let low = self.cell(centre, -0.5);
        std::array::from_fn(|corner| {
            self.bucket([0, 1, 2].map(|axis| low[axis].wrapping_add(corner as i64 >> axis & 1)))
        })
    }

    /// The points within the radius, each with its squared distance. One may come twice.
    pub fn near(&self, centre: Vec3) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.buckets_near(&centre).into_iter().flat_map(|bucket| self.entries(bucket));
        let measured = entries.map(move |(index, point)| (*index as usize, (point - centre).norm_squared()));
        measured.filter(|&(_, squared)| squared <= self.radius * self.radius)
    }
}
