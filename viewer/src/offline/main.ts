// The page of `weft export --format html`. The transport has to be in place before the page starts.
import "./transport";
import "../main";
