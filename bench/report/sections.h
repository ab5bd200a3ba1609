/* The sections of the report. Each adds what it finds to the page's verdict, and writes nothing if
 * there is too little to show. */
#ifndef FMB_SECTIONS_H
#define FMB_SECTIONS_H

#include "report/inputs.h"
#include "report/tables.h"

/* "fieldmark", "Google Benchmark" or "NVBench" */
const char *fmb_tool_name(fmb_origin origin);

/* What failed, was skipped or is amiss in any file, and the files that are lacking. */
void fmb_page_findings(fmb_page *page, fmb_inputs *inputs);

void fmb_page_files(fmb_page *page, const fmb_inputs *inputs);

/* Each compares two sides: of the pair that the user gave, of each folder of ab's, and a series'
 * last two points. */
void fmb_page_given_changes(fmb_page *page, fmb_inputs *inputs);
void fmb_page_ab_changes(fmb_page *page, fmb_inputs *inputs);
void fmb_page_latest_changes(fmb_page *page, const fmb_history *history, const fmb_series *series);

/* All that happened in each series, and whatever history --check would doubt. */
void fmb_page_histories(fmb_page *page, const fmb_inputs *inputs);

/* The first value above 0, against which a plot holds the others; 0 if a case has none. */
double fmb_track_first_value(const fmb_track *track, const fmb_metric *metric);

/* Plots some cases that have one. */
void fmb_page_tracks(fmb_page *page, const fmb_series *series, const fmb_track *const *tracks,
                     int count, const fmb_naming *naming);

void fmb_page_side_by_side(fmb_page *page, const fmb_inputs *inputs);

/* One run: its machine, the parts below, and every case. In a fleet, the verdict that it stored
 * gives way to the fleet's. */
void fmb_page_run(fmb_page *page, const fmb_run *run, bool is_in_fleet);

/* What a stored verdict on hardware covers; and its figures beside their norms. */
void fmb_page_stored_scope(fmb_page *page, const fmb_stored *stored);
void fmb_page_hardware(fmb_page *page, const fmb_stored *stored);

/* The matrices of the links within the nodes of one file. */
void fmb_page_stored_links(fmb_page *page, const fmb_stored *stored);

void fmb_page_implementations(fmb_page *page, const fmb_stored *stored);
void fmb_page_roofline(fmb_page *page, const fmb_stored *stored);
void fmb_page_hierarchy(fmb_page *page, const fmb_stored *stored);

/* From-by-to heat maps, and bandwidth against size. */
void fmb_page_layouts(fmb_page *page, const fmb_stored *stored);
void fmb_page_sizes(fmb_page *page, const fmb_stored *stored);

/* The best choices; speed against ranks; and all decompositions, with their phases. */
void fmb_page_advice(fmb_page *page, const fmb_stored *stored);
void fmb_page_scaling(fmb_page *page, const fmb_stored *stored);
void fmb_page_decompositions(fmb_page *page, const fmb_stored *stored);

/* The time of a sparse step against its share of active cells, beside a dense step's. */
void fmb_page_fill(fmb_page *page, const fmb_stored *stored);

#endif
