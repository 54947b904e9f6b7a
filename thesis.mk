# Every fit, table and figure of the thesis' chapter 7 and appendix B, as file targets.
# It is also a pattern for your own Makefile: set BFIT, and name your configs instead.
BFIT ?= $(BIN)/bfit
T := runs/thesis
FITS := all-as-fitted all-wide all all-corrected kll kstar-low kstar-high sm-as-fitted sm
PREDICTED := all all-corrected all-wide sm sm-as-fitted
# make runs one fit on each core, so each bfit keeps to one.
STAGE = $(BFIT) $(1) thesis/$* -o $(T)/$* --jobs 1 > $(T)/$*/$(1).txt
# Like a compiler's -MD: the files that a config reads become prerequisites for the next time.
DEPENDENCIES = mkdir -p $(T)/$* && $(BFIT) check thesis/$* --deps | sed 's|.*|$@: &\n&:|' > $(T)/$*/.d
PROGRAM := $(VENV)/.built $(shell find bfit -name '*.py')
-include $(wildcard $(T)/*/.d)

.PHONY: thesis thesis-docs
FIGURES := $(addprefix $(T)/figures/,7.1 7.2-sm-like 7.2-flipped 7.3 7.4 7.9 bayes)
thesis: $(FITS:%=$(T)/%/report.html) $(FIGURES:=/compare.png) $(T)/thesis.md

thesis-docs: thesis
	cp $(T)/thesis.md $(T)/thesis-predictions.csv $(T)/thesis-standard-model.csv docs/validation/
	cp $(T)/figures/7.1/compare.png docs/figures/thesis-fit.png

ifneq ($(filter thesis%,$(MAKECMDGOALS)),)
MAKEFLAGS += --jobs=$(shell getconf _NPROCESSORS_ONLN)
endif

$(FITS:%=$(T)/%/prerun.h5): $(T)/%/prerun.h5: $(PROGRAM)
	$(DEPENDENCIES)
	$(call STAGE,prerun)

$(FITS:%=$(T)/%/cluster.h5): $(T)/%/cluster.h5: $(T)/%/prerun.h5
	$(call STAGE,cluster)

$(FITS:%=$(T)/%/pmc.h5): $(T)/%/pmc.h5: $(T)/%/cluster.h5
	$(call STAGE,pmc)

$(FITS:%=$(T)/%/marginals.h5): $(T)/%/marginals.h5: $(T)/%/pmc.h5
	$(call STAGE,marginals)

# A run folder admits one command at a time. Its stages would wait for each other by themselves, but each on a core.
$(FITS:%=$(T)/%/gof.h5): $(T)/%/gof.h5: $(T)/%/pmc.h5 | $(T)/%/marginals.h5
	$(call STAGE,gof)

$(PREDICTED:%=$(T)/%/predict.h5): $(T)/%/predict.h5: $(T)/%/pmc.h5 | $(T)/%/gof.h5
	$(call STAGE,predict)

$(PREDICTED:%=$(T)/%/report.html): $(T)/%/report.html: $(T)/%/predict.h5
$(FITS:%=$(T)/%/report.html): $(T)/%/report.html: $(T)/%/marginals.h5 $(T)/%/gof.h5
	$(call STAGE,report)

TABLES := $(T)/table-b1/predict.h5 $(T)/table-b2/predict.h5
$(TABLES): $(T)/%/predict.h5: $(PROGRAM)
	$(DEPENDENCIES)
	$(call STAGE,predict) --prior

COMPARE = $(BFIT) compare $(filter %/pmc.h5,$^) -o $(@D) --jobs 1
NOMINAL_AND_WIDE := $(T)/all/pmc.h5 $(T)/all-wide/pmc.h5 $(T)/all/gof.h5
LABELS := --figures-only --label "nominal priors" --label "wide priors"

$(T)/figures/7.1/compare.png: $(T)/all/pmc.h5 $(T)/kll/pmc.h5 $(T)/kstar-low/pmc.h5 $(T)/kstar-high/pmc.h5 $(T)/all/gof.h5
	$(COMPARE) --figures-only --label "all data" --label "B→Kμμ" --label "B→K*μμ, low q²" --label "B→K*μμ, high q²"

$(T)/figures/7.2-sm-like/compare.png: $(NOMINAL_AND_WIDE)
	$(COMPARE) $(LABELS) --range C7 -0.7 -0.05 --range C9 1 7.5 --range C10 -5.8 -1

$(T)/figures/7.2-flipped/compare.png: $(NOMINAL_AND_WIDE)
	$(COMPARE) $(LABELS) --range C7 0.15 0.8 --range C9 -8.5 -2 --range C10 1 5.8

$(T)/figures/7.3/compare.png: $(T)/all/pmc.h5 $(T)/kll/pmc.h5
	$(COMPARE) --figures-only --prior --label "all data" --label "B→Kμμ" -p f_plus_0 -p b1_plus

$(T)/figures/7.4/compare.png: $(T)/all/pmc.h5
	$(COMPARE) --figures-only --prior -p zeta_V -p zeta_A1 -p zeta_A2

$(T)/figures/7.9/compare.png: $(T)/sm/predict.h5 $(T)/table-b1/predict.h5
	$(BFIT) compare $(^D) -o $(@D) --jobs 1 --figures-only --label "SM fit" --label "SM" -p zeta_V

$(T)/figures/bayes/compare.png: $(T)/sm-as-fitted/pmc.h5 $(T)/all-as-fitted/pmc.h5 $(T)/all-as-fitted/gof.h5
	mkdir -p $(@D) && $(COMPARE) --label SM --label "C7, C9, C10" --json > $(@D)/factors.json

$(T)/thesis.md: scripts/thesis_tables.py docs/validation/thesis.md $(TABLES) $(FITS:%=$(T)/%/report.html) $(T)/figures/bayes/compare.png
	$(BIN)/python scripts/thesis_tables.py $(T) docs/validation/thesis.md $@
