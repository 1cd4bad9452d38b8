//! Hears what decoders with threads say to libav's log, which is the only sure sign of damage that they give.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ffmpeg_next::codec::Context;
use ffmpeg_next::ffi;

/// Whether each watched decoder has complained, by its mark. Other users of libav in this process have marks too.
fn watched() -> MutexGuard<'static, BTreeMap<usize, bool>> {
    static WATCHED: Mutex<BTreeMap<usize, bool>> = Mutex::new(BTreeMap::new());
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It is generic over the list of arguments, whose type differs from one architecture to the next.
unsafe extern "C" fn listen<Arguments>(speaker: *mut c_void, level: c_int, _: *const c_char, _: Arguments) {
    if level & 0xff > ffi::AV_LOG_INFO {
        return;
    }
    // SAFETY: a speaker is null or starts with a pointer to its class, which names its type.
    let mark = unsafe {
        let class = speaker.cast::<*const ffi::AVClass>().as_ref().and_then(|class| class.as_ref());
        let is_codec = class.is_some_and(|class| CStr::from_ptr(class.class_name) == c"AVCodecContext");
        is_codec.then(|| (*speaker.cast::<ffi::AVCodecContext>()).opaque.addr())
    };
    if let Some(mark) = mark {
        watched().entry(mark).and_modify(|has_complained| *has_complained = true);
    }
}

/// Takes the log's place, so that nothing is printed.
pub(super) fn start_listening() {
    // SAFETY: the function lives for ever, and may be called from any thread.
    unsafe { ffi::av_log_set_callback(Some(listen)) };
}

/// The errors that one decoder has logged. The box's address is its mark, which nothing else can have meanwhile.
pub(crate) struct DecoderLog(Box<u8>);

impl DecoderLog {
    /// Watches a decoder that is not yet open. Its threads inherit the mark.
    pub fn watch(context: &mut Context) -> Self {
        let log = Self(Box::default());
        watched().insert(log.mark(), false);
        // SAFETY: the context is live, and libav leaves this field to its user.
        unsafe { (*context.as_mut_ptr()).opaque = std::ptr::without_provenance_mut(log.mark()) };
        log
    }

    fn mark(&self) -> usize {
        (&raw const *self.0).addr()
    }

    pub fn any(&self) -> bool {
        watched()[&self.mark()]
    }
}

impl Drop for DecoderLog {
    fn drop(&mut self) {
        watched().remove(&self.mark());
    }
}
