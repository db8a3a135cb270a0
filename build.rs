fn main() {
    // `blindrun init` embeds these folders, and cargo would not notice a file being added to one.
    println!("cargo::rerun-if-changed=capabilities");
    println!("cargo::rerun-if-changed=corpus");
    println!("cargo::rerun-if-changed=reviewer");
}
