//! Where the library's memory comes from.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::sync::OnceLock;

use crate::args::given;
use crate::status::{guard, invalid, myo_status};

/// Returns `size` bytes at a multiple of `alignment`, which is a power of two. Null ends the process.
pub type myo_allocate =
    Option<unsafe extern "C" fn(user: *mut c_void, size: usize, alignment: usize) -> *mut c_void>;

/// Takes back what myo_allocate returned for this size and alignment.
pub type myo_deallocate =
    Option<unsafe extern "C" fn(user: *mut c_void, memory: *mut c_void, size: usize, alignment: usize)>;

struct Host {
    allocate: unsafe extern "C" fn(*mut c_void, usize, usize) -> *mut c_void,
    deallocate: unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize),
    user: *mut c_void,
}

// SAFETY: `user` is never dereferenced here, and the header has the host allow calls from any thread.
unsafe impl Send for Host {}
// SAFETY: the header has the host allow calls from several threads at once.
unsafe impl Sync for Host {}

/// It is settled by the first allocation at the latest, so memory always goes back to where it came from.
static HOST: OnceLock<Option<Host>> = OnceLock::new();

/// Makes the library take all its memory from the host, but for the FBX reader's and that of threads' stacks. It must
/// come before every other call, and holds until the library is unloaded. Any thread may call the two functions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_set_allocator(
    allocate: myo_allocate,
    deallocate: myo_deallocate,
    user: *mut c_void,
) -> myo_status {
    guard(|| {
        let host = Host {
            allocate: given(allocate, "allocate")?,
            deallocate: given(deallocate, "deallocate")?,
            user,
        };
        HOST.set(Some(host)).map_err(|_| invalid("allocator", "it must be set once, before any other call"))
    })
}

struct Chosen;

#[global_allocator]
static ALLOCATOR: Chosen = Chosen;

fn host() -> Option<&'static Host> {
    HOST.get_or_init(|| None).as_ref()
}

// SAFETY: every call goes to one allocator, which is the system's or has promised the same.
unsafe impl GlobalAlloc for Chosen {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the layout's size is not 0, which is all that either needs.
        unsafe {
            host().map_or_else(
                || System.alloc(layout),
                |host| (host.allocate)(host.user, layout.size(), layout.align()).cast(),
            )
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the memory came from the same allocator, with this layout.
        unsafe {
            match host() {
                Some(host) => (host.deallocate)(host.user, memory.cast(), layout.size(), layout.align()),
                None => System.dealloc(memory, layout),
            }
        }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the memory is ours with this layout, the caller vouches for the new size, and the copy fits both.
        unsafe {
            if host().is_none() {
                return System.realloc(memory, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(memory, size.min(layout.size()));
                self.dealloc(memory, layout);
            }
            moved
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the layout's size is not 0, and memory that is not null has that size.
        unsafe {
            if host().is_none() {
                return System.alloc_zeroed(layout);
            }
            let memory = self.alloc(layout);
            if !memory.is_null() {
                memory.write_bytes(0, layout.size());
            }
            memory
        }
    }
}
