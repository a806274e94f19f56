// Starts the page.

import "./shared/theme.css";
