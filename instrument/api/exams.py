"""Starting, following and looking up exams."""

from typing import Annotated

from fastapi import APIRouter, Query

from analysis.settings import Frozen
from instrument.api.parameters import LARGEST_ID, ExamId, TheInstrument
from instrument.exams.models import Exam, ExamRequest, ExamSummary, Label, ResultVersion

router = APIRouter(prefix="/exams", tags=["exams"])


class Accepted(Frozen):
    id: int


class ExamPage(Frozen):
    exams: list[ExamSummary]
    next_before: int | None
    """Pass it as `before` for the next page. Null on the last."""


@router.post("", status_code=202)
def start_exam(request: ExamRequest, instrument: TheInstrument) -> Accepted:
    return Accepted(id=instrument.exams.start(request))


@router.get("")
def list_exams(
    instrument: TheInstrument,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
    specimen_id: Label | None = None,
) -> ExamPage:
    """Newest first."""
    exams = instrument.exams.history(limit + 1, before, specimen_id)
    more = len(exams) > limit
    return ExamPage(exams=exams[:limit], next_before=exams[limit - 1].id if more else None)


@router.get("/{exam_id}")
def get_exam(exam_id: ExamId, instrument: TheInstrument) -> Exam:
    return instrument.exams.get(exam_id)


@router.post("/{exam_id}/cancel", status_code=202)
def cancel_exam(exam_id: ExamId, instrument: TheInstrument) -> Accepted:
    """The exam becomes `cancelled` once the stage has stopped."""
    instrument.exams.cancel(exam_id)
    return Accepted(id=exam_id)


@router.get("/{exam_id}/results")
def list_results(exam_id: ExamId, instrument: TheInstrument) -> list[ResultVersion]:
    """Every version, newest first."""
    return instrument.exams.versions(exam_id)


@router.post("/{exam_id}/reanalyse")
def reanalyse_exam(exam_id: ExamId, instrument: TheInstrument) -> Exam:
    """Analyse the kept video again. Answers once the new version is stored."""
    instrument.exams.reanalyse(exam_id)
    return instrument.exams.get(exam_id)
