#![no_main]

mod judge;

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    if let (_, Ok(request)) = mainframe::gate::hook::read_payload(payload) {
        judge::judge(&request);
    }
});
