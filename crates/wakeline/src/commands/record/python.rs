//! The options for Python and PyTorch.

use wakeline_record::Options;

#[derive(clap::Args)]
#[group(id = "python")]
#[command(next_help_heading = "Python")]
pub struct Args {
    /// The modules and packages whose functions are traced, such as __main__,model or -numpy; * is
    /// all. This adds python to --trace [default: all but the standard library]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    python_modules: Vec<String>,
}

impl Args {
    pub fn apply(&self, named: &[String], options: &mut Options) {
        if !self.python_modules.is_empty() {
            options.runtimes.extend(wakeline_record::runtimes::named("python"));
            options.settings.push(("python-modules", self.python_modules.join(",")));
        }
        if named.iter().any(|name| name.trim().eq_ignore_ascii_case("torch")) {
            options.settings.push(("torch-is-named", "1".into()));
        }
    }
}
