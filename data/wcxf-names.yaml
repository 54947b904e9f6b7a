# The names of the basis `flavio` of the EFT `WET` (WCxf, arXiv:1712.05298), as wilson 2.5.2 defines it.
# Each of an entry's structures goes with each of its flavours: C9 and bsmumu make C9_bsmumu.
- structures: [CSLL, CSLR, CSRR, CTLL, CTRR, CVLL, CVLR, CVRR]
  flavours: [bsbs, bdbd, sdsd, ucuc]
- structures: [C10, C10p, C9, C9p, CP, CPp, CS, CSp]
  flavours: [bsee, bsmumu, bstautau, cuee, cumumu, cutautau, sdee, sdmumu, sdtautau, bdee, bdmumu, bdtautau,
    bsemu, bsmue, bsetau, bstaue, bsmutau, bstaumu, bdemu, bdmue, bdetau, bdtaue, bdmutau, bdtaumu, sdemu,
    sdmue, sdetau, sdtaue, sdmutau, sdtaumu]
- structures: [C7, C7p, C8, C8p]
  flavours: [bs, cu, sd, bd]
- structures: [CSLL, CSLR, CSRL, CSRR, CTLL, CTRR, CVLL, CVLR, CVRL, CVRR]
  flavours: [bsbb, bsss, cucc, cuuu, sdss, sddd, bdbb, bddd]
- structures: [CSLL, CSLLt, CSLR, CSLRt, CSRL, CSRLt, CSRR, CSRRt, CTLL, CTLLt, CTRR, CTRRt, CVLL, CVLLt,
    CVLR, CVLRt, CVRL, CVRLt, CVRR, CVRRt]
  flavours: [bsdd, bsuu, bscc, cubb, cudd, cuss, sdbb, sduu, sdcc, bdss, bduu, bdcc, bcud, bcus]
- structures: [CL, CR]
  flavours: [bsnuenue, bsnumunumu, bsnutaunutau, bsnuenumu, bsnumunue, bsnumunutau, bsnutaunumu, bsnuenutau,
    bsnutaunue, sdnuenue, sdnumunumu, sdnutaunutau, sdnuenumu, sdnumunue, sdnumunutau, sdnutaunumu,
    sdnuenutau, sdnutaunue, bdnuenue, bdnumunumu, bdnutaunutau, bdnuenumu, bdnumunue, bdnumunutau,
    bdnutaunumu, bdnuenutau, bdnutaunue]
- structures: [CSL, CSR, CT, CVL, CVR]
  flavours: [bcenue, bcenumu, bcenutau, buenue, buenumu, buenutau, suenue, suenumu, suenutau, scenue, scenumu,
    scenutau, dcenue, dcenumu, dcenutau, bcmunue, bcmunumu, bcmunutau, bumunue, bumunumu, bumunutau, sumunue,
    sumunumu, sumunutau, scmunue, scmunumu, scmunutau, dcmunue, dcmunumu, dcmunutau, bctaunue, bctaunumu,
    bctaunutau, butaunue, butaunumu, butaunutau, sutaunue, sutaunumu, sutaunutau, sctaunue, sctaunumu,
    sctaunutau, dctaunue, dctaunumu, dctaunutau, duenue, duenumu, duenutau, dumunue, dumunumu, dumunutau,
    dutaunue, dutaunumu, dutaunutau]
- structures: [CG, CGtilde]
  flavours: ['']
- structures: [C7, C8]
  flavours: [uu, cc, dd, ss, bb]
- structures: [C7]
  flavours: [ee, mumu, tautau]
- structures: [CSRL, CSRR, CTRR, CVLL, CVLR, CVRR]
  flavours: [eeuu, eecc, mumuuu, mumucc, tautauuu, tautaucc, eedd, eess, eebb, mumudd, mumuss, mumubb,
    tautaudd, tautauss, tautaubb, mueuu, muecc, muedd, muess, muebb, taumuuu, taumucc, taumudd, taumuss,
    taumubb, taueuu, tauecc, tauedd, tauess, tauebb]
- structures: [CS1RR, CS8RR, CV1LR, CV8LR, CVLL, CVRR]
  flavours: [uuuu, uucc, uccu, cccc, dddd, ddss, ddbb, dssd, dbbd, ssss, ssbb, sbbs, bbbb]
- structures: [CS1RR, CS8RR, CV1LL, CV1LR, CV1RR, CV8LL, CV8LR, CV8RR]
  flavours: [uudd, uuss, uubb, ccdd, ccss, ccbb]
- structures: [CS1RR, CS8RR, CV1LR, CV8LR]
  flavours: [uddu, ussu, ubbu, cddc, cssc, cbbc]
- structures: [CSRR, CVLL, CVLR, CVRR]
  flavours: [eeee, eemumu, eetautau, mumumumu, mumutautau, tautautautau, eemue, muemumu, muetautau, eetaumu,
    mumutaumu, taumutautau, eetaue, muetaumu, tauetautau, muemutau, muetaue]
- structures: [CSRR, CVLR]
  flavours: [emumue, etautaue, mutautaumu, tauemutau, taumuetau, mueetau, taueemu, tauemumu]
- structures: [CV1LR, CV8LR]
  flavours: [bbcc, bbdd, bbss, bbuu, ccuu, ddcc, dduu, sscc, ssdd, ssuu]
- structures: [CVLR]
  flavours: [bbee, bbmumu, bbtautau, ccee, ccmumu, cctautau, ddee, ddmumu, ddtautau, mumuee, ssee, ssmumu,
    sstautau, tautauee, tautaumumu, uuee, uumumu, uutautau, mueee, mumumue, tautaumue, uumue, ccmue, ddmue,
    ssmue, bbmue, taumuee, taumumumu, tautautaumu, uutaumu, cctaumu, ddtaumu, sstaumu, bbtaumu, taueee,
    mumutaue, taumumue, tautautaue, uutaue, cctaue, ddtaue, sstaue, bbtaue, taumuemu, tauemue]
- structures: [Cgamma]
  flavours: [mue, emu, taumu, mutau, taue, etau]
- structures: [CSRL, CSRR, CTRR]
  flavours: [emuuu, emucc, emudd, emuss, emubb, mutauuu, mutaucc, mutaudd, mutauss, mutaubb, etauuu, etaucc,
    etaudd, etauss, etaubb]
- structures: [CSRR]
  flavours: [eeemu, emumumu, emutautau, eemutau, mumumutau, mutautautau, eeetau, emumutau, mumuetau,
    etautautau, emutaumu, emuetau]
- structures: [CVLL, CVLR]
  flavours: [nuenuemue, numunueemu, numunuemue, numunumumue, nutaunueemu, nutaunuemue, nutaunumuemu,
    nutaunumumue, nutaunutaumue, nuenuetaumu, numunuemutau, numunuetaumu, numunumutaumu, nutaunuemutau,
    nutaunuetaumu, nutaunumumutau, nutaunumutaumu, nutaunutautaumu, nuenuetaue, numunueetau, numunuetaue,
    numunumutaue, nutaunueetau, nutaunuetaue, nutaunumuetau, nutaunumutaue, nutaunutautaue, nuenuebb,
    nuenuecc, nuenuedd, nuenueee, nuenuemumu, nuenuess, nuenuetautau, nuenueuu, nuenumubb, nuenumucc,
    nuenumudd, nuenumuee, nuenumumumu, nuenumuss, nuenumutautau, nuenumuuu, nuenutaubb, nuenutaucc,
    nuenutaudd, nuenutauee, nuenutaumumu, nuenutauss, nuenutautautau, nuenutauuu, numunumubb, numunumucc,
    numunumudd, numunumuee, numunumumumu, numunumuss, numunumutautau, numunumuuu, numunutaubb, numunutaucc,
    numunutaudd, numunutauee, numunutaumumu, numunutauss, numunutautautau, numunutauuu, nutaunutaubb,
    nutaunutaucc, nutaunutaudd, nutaunutauee, nutaunutaumumu, nutaunutauss, nutaunutautautau, nutaunutauuu]
