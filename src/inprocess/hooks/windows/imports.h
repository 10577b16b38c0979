// Leads the import tables of all modules, and the results of GetProcAddress, to the hooks.
#pragma once

enum imports_reach {
    REACH_NOTHING,  // takes out what REACH_ATTACHED has put in
    REACH_CHILDREN, // only the way to start a process
    REACH_LAUNCHED, // that, and all that is asked for
    REACH_ATTACHED, // the heap and locks
};

// Patches the modules that are loaded, and from then on each new one ahead of its DllMain.
void imports_patch(enum imports_reach wanted);
