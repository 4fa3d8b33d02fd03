; Installs for one user, without administrator's rights. download.py defines the ${CAPITALS}.

; Wine on 64-bit Debian runs only a 64-bit installer, and NSIS for Windows makes only 32-bit ones.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
SetCompressor /SOLID lzma
SetCompressorDictSize 32 ; Enough to see that the two programs hold the same modules.

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define CLASSES "Software\Classes"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\${NAME}"

Name "${NAME}"
OutFile "${OUTPUT}"
BrandingText "${NAME} ${VERSION}"
RequestExecutionLevel user
ManifestDPIAware true
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

VIProductVersion "${VERSION_NUMBERS}"
VIAddVersionKey CompanyName "${PUBLISHER}"
VIAddVersionKey FileDescription "${NAME} installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "${COPYRIGHT}"
VIAddVersionKey ProductName "${NAME}"
VIAddVersionKey ProductVersion "${VERSION}"

!ifdef SIGN
  !finalize '${SIGN} "%1"' = 0
  !uninstfinalize '${SIGN} "%1"' = 0
!endif

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "${NAME} shows which rows of a table are unusual, and why.$\n$\n\
  It will be installed for you alone, and needs no administrator. It is free software under the \
  MIT licence, and makes no network connection."
!define MUI_FINISHPAGE_RUN "$INSTDIR\${WINDOW}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro EachTableSuffix Action
  !insertmacro ${Action} .csv
  !insertmacro ${Action} .tsv
  !insertmacro ${Action} .xlsx
  !insertmacro ${Action} .xlsm
  !insertmacro ${Action} .xls
  !insertmacro ${Action} .parquet
!macroend

; The suffix's default program, such as Excel, stays as it is.
!macro OfferToOpen Suffix
  WriteRegStr HKCU "${CLASSES}\${Suffix}\OpenWithProgids" "${NAME}.Table" ""
!macroend

!macro WithdrawOffer Suffix
  DeleteRegValue HKCU "${CLASSES}\${Suffix}\OpenWithProgids" "${NAME}.Table"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${Suffix}\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\${Suffix}"
!macroend

!macro AddFileType Type Title
  WriteRegStr HKCU "${CLASSES}\${NAME}.${Type}" "" "${Title}"
  WriteRegStr HKCU "${CLASSES}\${NAME}.${Type}\DefaultIcon" "" "$INSTDIR\${WINDOW},0"
  WriteRegStr HKCU "${CLASSES}\${NAME}.${Type}\shell\open\command" "" '"$INSTDIR\${WINDOW}" "%1"'
!macroend

!macro AnnounceFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

; A running program cannot be opened for writing. Going on would pull its files from under it.
!macro WaitUntilClosed Program
  ${DoWhile} ${FileExists} "$INSTDIR\${Program}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${Program}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
      "${NAME} is running. Save your work and close it, then choose Retry." /SD IDCANCEL IDCANCEL`
      Abort
    ${EndIf}
  ${Loop}
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
    MessageBox MB_ICONSTOP "${NAME} needs Windows 10 or newer." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  !insertmacro WaitUntilClosed "${WINDOW}"
  !insertmacro WaitUntilClosed "${COMMAND}"
  RMDir /r "$INSTDIR\_internal" ; An older version's libraries must not mix with these.
  SetOutPath "$INSTDIR"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  File /r "${FILES}"

  SetOutPath "$DOCUMENTS" ; Where the shortcut starts, so that nobody saves among the programs.
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "$INSTDIR\${WINDOW}"
  ExecWait '"$INSTDIR\${WINDOW}" --add-to-path'

  !insertmacro AddFileType Project "${NAME} project"
  !insertmacro AddFileType Table "Table"
  WriteRegStr HKCU "${CLASSES}\.isoscope" "" "${NAME}.Project"
  !insertmacro EachTableSuffix OfferToOpen
  !insertmacro AnnounceFileTypes

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\${WINDOW},0"
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "${PUBLISHER}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro WaitUntilClosed "${WINDOW}"
  !insertmacro WaitUntilClosed "${COMMAND}"
  ExecWait '"$INSTDIR\${WINDOW}" --remove-from-path'
  Delete "$SMPROGRAMS\${NAME}.lnk"

  !insertmacro EachTableSuffix WithdrawOffer
  DeleteRegKey HKCU "${CLASSES}\.isoscope"
  DeleteRegKey HKCU "${CLASSES}\${NAME}.Project"
  DeleteRegKey HKCU "${CLASSES}\${NAME}.Table"
  DeleteRegKey HKCU "${CLASSES}\Applications\${WINDOW}" ; Explorer adds it on "Open with".
  !insertmacro AnnounceFileTypes

  ; By name, so that a file which the user saved here survives.
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\${COMMAND}"
  Delete "$INSTDIR\${WINDOW}"
  Delete "$INSTDIR\${NOTICES}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
