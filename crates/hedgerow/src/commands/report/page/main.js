showSummary();
showVerdicts();
showPrompts();
showReaches();
showStops();
showCatalog();
addEventListener("beforeprint", openStopsForPrint);
