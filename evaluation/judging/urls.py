from django.urls import path

from evaluation.judging.views import batch, entering, pictures, survey, teaching, withdrawing, work

app_name = "judging"
urlpatterns = [
    path("w/<token>/", work.work, name="work"),
    path("w/<token>/<int:number>/", batch.send, name="send"),
    path("w/<token>/<int:number>/save/", batch.save, name="save"),
    path("w/<token>/<int:number>/without-scripts/", batch.without_scripts, name="without_scripts"),
    path("w/<token>/<int:number>/<int:position>/", pictures.in_batch, name="picture"),
    path("w/<token>/practice/", teaching.practice, name="practice"),
    path("w/<token>/practice/save/", teaching.save, name="save_practice"),
    path("w/<token>/practice/<int:position>/", pictures.in_lesson, {"kind": "practice"}, name="practice_picture"),
    path("w/<token>/example/<int:position>/", pictures.in_lesson, {"kind": "example"}, name="example_picture"),
    path("w/<token>/comment/", work.comment, name="comment"),
    path("w/<token>/survey/<slug:stage>/", survey.answer, name="survey"),
    path("withdraw/<token>/", withdrawing.withdraw_page, name="withdraw"),
    path("<slug:key>/", entering.enter, name="enter"),
    path("", entering.home, name="home"),
]
