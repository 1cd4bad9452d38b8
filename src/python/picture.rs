//! A numpy array as a frame.

use numpy::ndarray::{ArrayView3, ArrayViewD, Axis, Ix3};
use numpy::{PyReadonlyArrayDyn, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::Result;
use crate::frame::{Frame, PixelFormat, Plane, Size, Stamp};

/// In bytes. With pixels further apart, gathering them costs less than reading all between.
const MOST_PIXEL_STEP: usize = 12;

pub(super) fn borrow<'py>(array: &Bound<'py, PyAny>) -> PyResult<PyReadonlyArrayDyn<'py, u8>> {
    let Ok(untyped) = array.cast::<PyUntypedArray>() else {
        return Err(PyTypeError::new_err(format!("the picture is a {}, not a numpy array", array.get_type().name()?)));
    };
    array.extract().map_err(|_| PyTypeError::new_err(format!("the picture's dtype is {}, not uint8", untyped.dtype())))
}

/// Rows, columns, and the channels of `format`.
pub(super) struct Picture<'a> {
    pixels: ArrayView3<'a, u8>,
    format: PixelFormat,
    size: Size,
}

impl<'a> Picture<'a> {
    pub fn new(array: ArrayViewD<'a, u8>, order: Option<&str>) -> PyResult<Self> {
        let shape = array.shape().to_vec();
        let misshapen = || {
            PyValueError::new_err(format!(
                "the picture's shape is {shape:?}; give (height, width) for grey, or with 2 channels for YUYV, 3 for colour \
                 or 4 with a last one to ignore"
            ))
        };
        let array = if shape.len() == 2 { array.insert_axis(Axis(2)) } else { array };
        let mut pixels = array.into_dimensionality::<Ix3>().map_err(|_| misshapen())?;
        let (height, width, channels) = pixels.dim();
        let mut format = match (channels, order) {
            (1, None | Some("grey" | "rgb" | "bgr")) => PixelFormat::Grey,
            (2, None | Some("yuyv")) => PixelFormat::Yuyv,
            (2, Some("uyvy")) => PixelFormat::Uyvy,
            (3 | 4, None | Some("rgb")) => PixelFormat::Rgb,
            (3 | 4, Some("bgr")) => PixelFormat::Bgr,
            (1..=4, Some(order)) => {
                let why = "give \"rgb\" or \"bgr\" for three or four, and \"yuyv\" or \"uyvy\" for two";
                return Err(PyValueError::new_err(format!("order is {order:?} for {channels} channels; {why}")));
            }
            _ => return Err(misshapen()),
        };
        if channels == 2 && width % 2 == 1 {
            return Err(PyValueError::new_err(format!("a picture in {format} has an even width, not {width}")));
        }
        pixels.slice_axis_inplace(Axis(2), (..channels.min(3)).into());
        if channels >= 3 && pixels.stride_of(Axis(2)) < 0 {
            pixels.invert_axis(Axis(2));
            format = if format == PixelFormat::Rgb { PixelFormat::Bgr } else { PixelFormat::Rgb };
        }
        Ok(Self { pixels, format, size: Size::new(width, height)? })
    }

    /// A view that runs forwards is read where it lies. Any other is gathered into `spare` first.
    pub fn frame<'b>(&'b self, stamp: Stamp, spare: &'b mut Vec<u8>) -> Result<Frame<'b>> {
        let (height, width, channels) = self.pixels.dim();
        let [stride, step, channel_step] =
            [0, 1, 2].map(|axis| usize::try_from(self.pixels.stride_of(Axis(axis))).unwrap_or(0));
        // YUYV's pixels come in pairs, which cannot be parted.
        let steps = channels..=if channels == 2 { channels } else { MOST_PIXEL_STEP };
        let row_bytes = step * (width - 1) + channels;
        if steps.contains(&step) && stride >= row_bytes && (channels == 1 || channel_step == 1) {
            // SAFETY: these are the first and the last byte of one borrowed array, and all between is of its allocation.
            let bytes = unsafe { std::slice::from_raw_parts(self.pixels.as_ptr(), stride * (height - 1) + row_bytes) };
            let mut frame = Frame::new(self.format, self.size, &[Plane { bytes, stride }], stamp)?;
            frame.pixel_step = (step > channels).then_some(step);
            return Ok(frame);
        }
        spare.resize(height * width * channels, 0);
        match channels {
            1 => self.gather::<1>(spare),
            2 => self.gather::<2>(spare),
            _ => self.gather::<3>(spare),
        }
        Frame::packed(self.format, self.size, spare, stamp)
    }

    fn gather<const CHANNELS: usize>(&self, bytes: &mut [u8]) {
        let rows = bytes.as_chunks_mut::<CHANNELS>().0.chunks_exact_mut(self.size.width());
        for (to, row) in rows.zip(self.pixels.outer_iter()) {
            // This spares the loop its bounds checks.
            assert!(row.dim() == (to.len(), CHANNELS));
            for (x, pixel) in to.iter_mut().enumerate() {
                *pixel = std::array::from_fn(|channel| row[(x, channel)]);
            }
        }
    }
}
