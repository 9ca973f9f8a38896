fn main() {
    ketlab_app::worker::serve();
}
