//! ROS 2 messages and MCAP files, written without roadseg's own serialiser.

/// Little-endian CDR.
#[derive(Clone)]
pub struct Cdr(pub Vec<u8>);

impl Cdr {
    /// The start of a stamped message.
    pub fn header(stamp_ns: u64) -> Self {
        let (seconds, nanoseconds) = (stamp_ns / 1_000_000_000, stamp_ns % 1_000_000_000);
        Self(vec![0, 1, 0, 0]).number(seconds as usize).number(nanoseconds as usize).bytes(b"camera\0")
    }

    fn number(mut self, number: usize) -> Self {
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self.0.extend((number as u32).to_le_bytes());
        self
    }

    pub fn bytes(self, bytes: &[u8]) -> Self {
        Self([&self.number(bytes.len()).0, bytes].concat())
    }

    /// Alignment counts from the end of the four bytes that name the encoding.
    pub fn reals(mut self, reals: &[f64]) -> Self {
        self.0.resize(4 + (self.0.len() - 4).next_multiple_of(8), 0);
        self.0.extend(reals.iter().flat_map(|real| real.to_le_bytes()));
        self
    }

    pub fn image(self, [width, height]: [usize; 2], encoding: &str, step: usize, pixels: &[u8]) -> Vec<u8> {
        let mut named = self.number(height).number(width).bytes(format!("{encoding}\0").as_bytes());
        named.0.push(0);
        named.number(step).bytes(pixels).0
    }

    pub fn camera_info(self, [width, height]: [usize; 2], focal_px: f64, k1: f64) -> Vec<u8> {
        let matrix = [focal_px, 0.0, width as f64 / 2.0, 0.0, focal_px, height as f64 / 2.0, 0.0, 0.0, 1.0];
        let lens = self.number(height).number(width).bytes(b"plumb_bob\0").number(5).reals(&[k1, 0.0, 0.0, 0.0, 0.0]);
        lens.reals(&matrix).reals(&[0.0; 25]).0
    }
}

/// One message of a bag.
pub struct Logged {
    pub topic: &'static str,
    pub type_name: &'static str,
    pub time_ns: u64,
    pub bytes: Vec<u8>,
}

pub fn mcap_file(messages: impl IntoIterator<Item = Logged>, has_chunks: bool) -> Vec<u8> {
    let options = mcap::WriteOptions::new().compression(None).use_chunks(has_chunks).calculate_chunk_crcs(false);
    let mut writer = options.create(std::io::Cursor::new(Vec::new())).unwrap();
    for Logged { topic, type_name, time_ns, bytes } in messages {
        let schema = writer.add_schema(type_name, "ros2msg", &[]).unwrap();
        let channel_id = writer.add_channel(schema, topic, "cdr", &Default::default()).unwrap();
        let header = mcap::records::MessageHeader { channel_id, sequence: 0, log_time: time_ns, publish_time: time_ns };
        writer.write_to_known_channel(&header, &bytes).unwrap();
    }
    writer.finish().unwrap();
    writer.into_inner().into_inner()
}
