pub fn daily_title(date: &str) -> String {
    format!("# Daily Memory: {date}\n")
}
