#![no_main]

hedgerow_fuzz_targets::target!(logins);
