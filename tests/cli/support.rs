use std::io::{BufRead, BufReader, Lines};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use image::GrayImage;
use roadseg::frame::{FrameBuffer, GreyImage, Size};
use roadseg::scene::Scene;
use serde_json::Value;

pub const SIZE: Size = Size::fixed(320, 180);

/// Every process is ended after this, so that no wait for one, or for its output, can hang a test.
const LONGEST_LIFE_S: u32 = 600;
const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
pub fn until(mut has_happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < PATIENCE, "it did not happen");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// An empty folder in which commands run. Their arguments are split at spaces.
pub struct Folder(tempfile::TempDir);

pub struct Finished {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Finished {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        self
    }

    /// Asserts a failure with one line that holds each of `words`.
    #[track_caller]
    pub fn refused(self, status: i32, words: &[&str]) {
        let stderr = self.expect(status).stderr;
        assert!(stderr.lines().count() == 1 && words.iter().all(|word| stderr.contains(word)), "{stderr}");
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `drive/frames/f0.png` and on, ten to a second of the demo, and their labels in `drive/labels`.
    pub fn with_drive(frames: usize) -> Self {
        let (folder, scene, mut picture, mut labels) =
            (Self::new(), Scene::demo(), FrameBuffer::default(), GreyImage::default());
        for frame in 0..frames {
            scene.render(1.2 * frame as f32, SIZE, &mut picture, &mut labels);
            for (name, bytes, colour) in
                [("frames", picture.bytes(), image::ColorType::Rgb8), ("labels", labels.pixels(), image::ColorType::L8)]
            {
                std::fs::create_dir_all(folder.path(&format!("drive/{name}"))).unwrap();
                image::save_buffer(folder.path(&format!("drive/{name}/f{frame}.png")), bytes, 320, 180, colour)
                    .unwrap();
            }
        }
        folder
    }

    /// With `plain.mp4` of those frames too.
    pub fn with_video(frames: usize) -> Self {
        let folder = Self::with_drive(frames);
        folder.ffmpeg(
            "-framerate 10 -i drive/frames/f%d.png -pix_fmt yuv420p -crf 15 -g 10 -movflags +faststart plain.mp4",
        );
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(if program == "roadseg" { env!("CARGO_BIN_EXE_roadseg") } else { program });
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        // SAFETY: `alarm` may be called between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::alarm(LONGEST_LIFE_S);
                Ok(())
            })
        };
        command
    }

    pub fn finish(command: &mut Command) -> Finished {
        let output = command.output().unwrap();
        Finished {
            status: output.status.code().unwrap_or_else(|| panic!("{command:?} was ended by {}", output.status)),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn roadseg(&self, arguments: &str) -> Finished {
        Self::finish(&mut self.command("roadseg", arguments))
    }

    pub fn ffmpeg(&self, arguments: &str) {
        Self::finish(&mut self.command("ffmpeg", &format!("-v error -y {arguments}"))).expect(0);
    }

    /// The codec, pixel format, size and count of frames of a video that decodes without complaint.
    pub fn probe(&self, name: &str) -> String {
        let fields = "-show_entries stream=codec_name,pix_fmt,width,height,nb_read_frames -of csv=p=0";
        let probed =
            Self::finish(&mut self.command("ffprobe", &format!("-v error -count_frames {fields} {name}"))).expect(0);
        assert_eq!(probed.stderr, "");
        String::from_utf8(probed.stdout).unwrap().trim().into()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn masks(&self, folder: &str) -> Vec<GrayImage> {
        let open = |name: &String| image::open(self.path(folder).join(name)).unwrap().as_luma8().unwrap().clone();
        self.names(folder).iter().map(open).collect()
    }

    pub fn report(&self, name: &str) -> Vec<Value> {
        serde_json::Deserializer::from_slice(&self.read(name)).into_iter().map(Result::unwrap).collect()
    }
}

/// The overlap of two masks; the second is scaled to the first.
pub fn iou(mask: &GrayImage, other: &GrayImage) -> f64 {
    let other = image::imageops::resize(other, mask.width(), mask.height(), image::imageops::Nearest);
    let count = |test: fn(bool, bool) -> bool| {
        mask.iter().zip(other.iter()).filter(|(a, b)| test(**a == 255, **b == 255)).count()
    };
    count(|a, b| a && b) as f64 / count(|a, b| a || b) as f64
}

/// A process that is ended when the test is, however that goes.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    pub fn lines(&mut self) -> Lines<BufReader<ChildStdout>> {
        BufReader::new(self.0.stdout.take().unwrap()).lines()
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the child has not been waited for, so the id is still its own.
        assert_eq!(unsafe { libc::kill(self.0.id() as i32, signal) }, 0);
    }

    pub fn status(&mut self) -> Option<i32> {
        self.0.wait().unwrap().code()
    }
}

/// A live run that is watched through its report on standard output.
pub struct Watched {
    pub process: Running,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Watched {
    pub fn start(command: &mut Command) -> Self {
        let mut process = Running::start(command.args(["--report", "-"]));
        Self { lines: process.lines(), process }
    }

    /// Waits for `count` lines in a row that pass `test`.
    #[track_caller]
    pub fn until(&mut self, count: usize, test: impl Fn(&Value) -> bool) -> Vec<Value> {
        let (started, mut passed) = (Instant::now(), Vec::new());
        while passed.len() < count {
            let line: Value = serde_json::from_str(&self.lines.next().expect("the node ended").unwrap()).unwrap();
            assert!(started.elapsed() < PATIENCE, "still {line}");
            if test(&line) { passed.push(line) } else { passed.clear() }
        }
        passed
    }

    /// Waits for `count` masks, whatever comes between them.
    #[track_caller]
    pub fn fresh(&mut self, count: usize) -> Vec<Value> {
        (0..count).flat_map(|_| self.until(1, |line| line["state"] != "stale")).collect()
    }

    #[track_caller]
    pub fn stale(&mut self) {
        for line in self.until(5, |line| line["state"] == "stale") {
            assert!(line["frame"].is_null() && line["latency_us"].is_null() && line["road_fraction"] == 0.0, "{line}");
        }
    }

    #[track_caller]
    pub fn terminate(mut self) {
        self.process.signal(libc::SIGTERM);
        self.lines.for_each(drop);
        assert_eq!(self.process.status(), Some(0));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}
