//! One declaration gives a message its Rust type, its CDR bytes and the `.msg` text that a bag carries.

use ros2_client::dds::rustdds::RepresentationIdentifier;
use ros2_client::dds::rustdds::serialization::{deserialize_from_cdr_with_rep_id, to_writer_with_rep_id};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Little-endian CDR, with no options.
const ENCAPSULATION: [u8; 4] = [0, 1, 0, 0];

/// A type that a message's field can have.
pub(crate) trait Field {
    /// Its name in a `.msg` file.
    fn type_name() -> String;

    /// Adds the name and text of each message that it is made of, once, itself first.
    fn define(_: &mut Vec<(String, String)>) {}
}

pub(crate) trait Message: Field + Serialize + DeserializeOwned + 'static {
    const PACKAGE: &'static str;
    const NAME: &'static str;

    /// As bags name it: `sensor_msgs/msg/Image`.
    fn full_name() -> String {
        format!("{}/msg/{}", Self::PACKAGE, Self::NAME)
    }

    /// The `ros2msg` schema: its own text, then that of each dependency.
    fn schema() -> String {
        let mut texts = Vec::new();
        Self::define(&mut texts);
        let dependencies = texts[1..].iter().map(|(name, text)| format!("{}\nMSG: {name}\n{text}", "=".repeat(80)));
        std::iter::once(texts[0].1.clone()).chain(dependencies).collect()
    }

    /// Reads it as a bag stores it, in either byte order.
    fn from_cdr(bytes: &[u8]) -> Result<Self, String> {
        let (order, body) = match bytes {
            [0, 0, _, _, body @ ..] => (RepresentationIdentifier::CDR_BE, body),
            [0, 1, _, _, body @ ..] => (RepresentationIdentifier::CDR_LE, body),
            _ => return Err("it is not CDR".into()),
        };
        let read = deserialize_from_cdr_with_rep_id(body, order);
        read.map(|(message, _)| message).map_err(|_| format!("it is no whole {}", Self::full_name()))
    }
}

/// Writes a message as a bag stores it.
pub(crate) fn to_cdr(message: &impl Serialize, bytes: &mut Vec<u8>) {
    bytes.clear();
    bytes.extend(ENCAPSULATION);
    to_writer_with_rep_id(bytes, message, RepresentationIdentifier::CDR_LE).expect("plain data always serialises");
}

/// ROS's `byte`, which is not its `uint8`.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Byte(pub u8);

macro_rules! primitives {
    ($($kind:ty = $name:literal),*) => {
        $(impl Field for $kind {
            fn type_name() -> String {
                $name.into()
            }
        })*
    };
}

primitives!(
    bool = "bool",
    Byte = "byte",
    i8 = "int8",
    u8 = "uint8",
    i32 = "int32",
    u32 = "uint32",
    u64 = "uint64",
    f32 = "float32",
    f64 = "float64",
    String = "string",
    serde_bytes::ByteBuf = "uint8[]"
);

impl<T: Field> Field for Vec<T> {
    fn type_name() -> String {
        format!("{}[]", T::type_name())
    }

    fn define(texts: &mut Vec<(String, String)>) {
        T::define(texts);
    }
}

impl<const N: usize> Field for [f64; N] {
    fn type_name() -> String {
        format!("float64[{N}]")
    }
}

/// A 6×6 matrix. serde has no array this long, and CDR stores one of arrays in the same way.
pub(crate) type Covariance = [[f64; 6]; 6];

impl Field for Covariance {
    fn type_name() -> String {
        <[f64; 36]>::type_name()
    }
}

/// Declares messages as `package/Name ["constants"] { field: Type }`.
macro_rules! messages {
    ($($package:ident / $name:ident $([$constants:literal])? { $($(#[$when:meta])? $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
        pub(crate) struct $name {
            $($(#[$when])? pub $field: $kind),*
        }

        impl Message for $name {
            const PACKAGE: &'static str = stringify!($package);
            const NAME: &'static str = stringify!($name);
        }

        impl Field for $name {
            fn type_name() -> String {
                format!("{}/{}", Self::PACKAGE, Self::NAME)
            }

            fn define(texts: &mut Vec<(String, String)>) {
                if texts.iter().all(|(known, _)| *known != Self::type_name()) {
                    let mut text = String::from(concat!($($constants, "\n")?));
                    $($(#[$when])? text.push_str(&format!("{} {}\n", <$kind>::type_name(), stringify!($field)));)*
                    texts.push((Self::type_name(), text));
                    $($(#[$when])? <$kind>::define(texts);)*
                }
            }
        }
    )*};
}

pub(super) use messages;
