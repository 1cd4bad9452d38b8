//! Alone in its process, because it counts every allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

use roadseg::frame::{Frame, Size};
use roadseg::pipeline::{Node, NodeOptions};
use roadseg::road::ModelKind;
use roadseg::settings::Settings;
use roadseg::sink::{Needs, Publication, Sink};
use roadseg::source::{Capture, Demo, Looped, Paced, Reading, Source, SourceInfo};
use roadseg::{Estimate, ModelSettings, Result, RoadModel};

static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);

struct Counting;

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // The main thread is the test harness's, which speaks up when a test is slow.
        ALLOCATIONS.fetch_add(u64::from(unsafe { libc::gettid() != libc::getpid() }), SeqCst);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const WARM: u64 = 100;
const MEASURED: u64 = 300;
/// The source has no end, and a run takes a few seconds.
const DEADLINE: Duration = Duration::from_secs(120);

/// Notes the count once warm and again later. Early on it stalls, so that each sender has waited once.
struct Meter {
    seen: u64,
    counts: Arc<[AtomicU64; 2]>,
    options: NodeOptions,
}

impl Sink for Meter {
    fn needs(&self) -> Needs {
        Needs::Picture
    }

    fn write(&mut self, _: &Publication) -> Result<()> {
        self.seen += 1;
        match self.seen {
            20 => sleep(Duration::from_millis(200)),
            WARM => self.counts[0].store(ALLOCATIONS.load(SeqCst), SeqCst),
            seen if seen == WARM + MEASURED => {
                self.counts[1].store(ALLOCATIONS.load(SeqCst), SeqCst);
                self.options.stop.store(true, SeqCst);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Stalls once, so that perception has waited for it.
struct Halting(Looped);

impl Source for Halting {
    fn info(&self) -> SourceInfo {
        self.0.info()
    }

    fn read(&mut self, capture: &mut Capture) -> Result<Reading> {
        let reading = self.0.read(capture);
        sleep(Duration::from_millis(if capture.origin.number == 0 { 80 } else { 0 }));
        reading
    }
}

#[test]
fn nothing_is_allocated_once_warm() {
    // Two frames a second of the whole demo, so that the van and both surfaces come by.
    let (mut demo, mut capture) = (Demo::new(Size::fixed(320, 180), 2.0), Capture::default());
    let pictures: Vec<_> = (0..40).map(|_| demo.read(&mut capture).map(|_| capture.picture.clone()).unwrap()).collect();

    let mounted = Settings::parse("calibration.field_of_view_deg = 70\nmount = { height_m = 1.5, pitch_deg = 5 }");
    let mounted = mounted.unwrap().mounted_model().unwrap();
    for (kind, live) in [ModelKind::Full, ModelKind::Stanley].into_iter().flat_map(|kind| [(kind, false), (kind, true)])
    {
        let mut source: Box<dyn Source> = Box::new(Halting(Looped::new(pictures.clone(), 300.0)));
        if live {
            source = Box::new(Paced::new(source));
        }
        let (mut model, mut frames) = (RoadModel::new(&ModelSettings { kind, ..mounted.clone() }).unwrap(), 0);
        let perception = move |frame: &Frame, estimate: &mut Estimate| {
            frames += 1;
            // Makes each receiver wait once, and brings stale notices both before it is warm and after.
            sleep(Duration::from_millis(if matches!(frames, 10 | 250) { 400 } else { 0 }));
            model.segment(frame, estimate)
        };
        let (counts, options) = (Arc::<[AtomicU64; 2]>::default(), NodeOptions::default());
        let meter = Meter { seen: 0, counts: counts.clone(), options: options.clone() };
        let (node, started) =
            (Node::start(source, perception, vec![Box::new(meter)], options).unwrap(), Instant::now());
        node.wait(|_| assert!(started.elapsed() < DEADLINE, "{kind:?}, live: {live}: it never ends")).unwrap();
        let [warm, later] = counts.each_ref().map(|count| count.load(SeqCst));
        assert!(warm > 0, "the allocator counts");
        assert_eq!(later - warm, 0, "{kind:?}, live: {live}");
    }
}
