//! Memory for rows. A failed allocation is an error, and pages are touched only when they are used.

use super::row::Row;
use crate::Error;

pub(super) enum Buffer {
    Heap(Vec<Row>),
    /// Huge pages cut the cost of first touching a large state several times over.
    #[cfg(not(target_family = "wasm"))]
    Mapped(memmap2::MmapMut),
}

impl Buffer {
    pub fn with_capacity(rows: u64) -> Result<Self, Error> {
        let bytes = rows.saturating_mul(size_of::<Row>() as u64);
        let refused = Error::OutOfMemory { bytes };
        let Ok(length) = usize::try_from(bytes) else { return Err(refused) };
        #[cfg(not(target_family = "wasm"))]
        if length >= 2 << 20 {
            let map = memmap2::MmapMut::map_anon(length).map_err(|_| refused)?;
            // Only a hint: ordinary pages work too.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            return Ok(Self::Mapped(map));
        }
        let mut heap = Vec::new();
        heap.try_reserve_exact(length / size_of::<Row>()).map_err(|_| refused)?;
        Ok(Self::Heap(heap))
    }

    /// The first `count` rows, which have been written.
    pub fn rows(&self, count: usize) -> &[Row] {
        match self {
            Self::Heap(heap) => &heap[..count],
            #[cfg(not(target_family = "wasm"))]
            Self::Mapped(map) => &bytemuck::cast_slice(map)[..count],
        }
    }

    /// The first `count` rows. Those that were not in use may hold anything.
    pub fn rows_mut(&mut self, count: usize) -> &mut [Row] {
        match self {
            Self::Heap(heap) => {
                assert!(count <= heap.capacity(), "a state never outgrows its buffer");
                heap.resize(count.max(heap.len()), Row::ZERO);
                &mut heap[..count]
            }
            #[cfg(not(target_family = "wasm"))]
            Self::Mapped(map) => &mut bytemuck::cast_slice_mut(map)[..count],
        }
    }
}
