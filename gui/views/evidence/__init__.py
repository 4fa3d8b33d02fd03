"""The first tab: the picture that proves the chosen finding."""

from gui.views.evidence.view import EvidenceView

VIEW = EvidenceView
