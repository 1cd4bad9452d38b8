//! Counts what decoders with threads say to libav's log, which is the only sure sign of damage that they give.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use ffmpeg_next::codec::Context;
use ffmpeg_next::ffi;

static COUNT: AtomicU64 = AtomicU64::new(0);

fn mark() -> *mut c_void {
    COUNT.as_ptr().cast()
}

/// It is generic over the list of arguments, whose type differs from one architecture to the next.
unsafe extern "C" fn listen<Arguments>(speaker: *mut c_void, level: c_int, _: *const c_char, _: Arguments) {
    // SAFETY: a speaker is null or starts with a pointer to its class, which names its type.
    let is_watched = unsafe {
        let class = speaker.cast::<*const ffi::AVClass>().as_ref().and_then(|class| class.as_ref());
        class.is_some_and(|class| CStr::from_ptr(class.class_name) == c"AVCodecContext")
            && (*speaker.cast::<ffi::AVCodecContext>()).opaque == mark()
    };
    if is_watched && level & 0xff <= ffi::AV_LOG_INFO {
        COUNT.fetch_add(1, SeqCst);
    }
}

/// Takes the log's place, so that nothing is printed.
pub(super) fn start_listening() {
    // SAFETY: the function lives for ever, and may be called from any thread.
    unsafe { ffi::av_log_set_callback(Some(listen)) };
}

/// The complaints of every watched decoder since this was made.
pub(crate) struct Complaints(u64);

impl Complaints {
    /// Watches a decoder that is not yet open. Its threads inherit the mark.
    pub fn watch(context: &mut Context) -> Self {
        // SAFETY: the context is live, and libav leaves this field to its user.
        unsafe { (*context.as_mut_ptr()).opaque = mark() };
        Self(COUNT.load(SeqCst))
    }

    pub fn any(&self) -> bool {
        COUNT.load(SeqCst) != self.0
    }
}
